package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stmbench7-go/stmbench7/stmtest"
)

// mutate returns the mutant's file as it is to be compiled.
func (m mutant) mutate(root string) (string, error) {
	source, err := os.ReadFile(filepath.Join(root, m.file))
	if err != nil {
		return "", err
	}
	if n := strings.Count(string(source), m.old); n != 1 {
		return "", fmt.Errorf("%s has %d places with %q, and must have one", m.file, n, m.old)
	}
	return strings.Replace(string(source), m.old, m.new, 1), nil
}

// build returns the path of a new executable in dir.
func (m mutant) build(ctx context.Context, dir string) (string, error) {
	program := filepath.Join(dir, m.name+".exe")
	args := []string{"build", "-o", program, "-ldflags=-w"}
	if m.file != "" {
		source, err := m.mutate(".")
		if err != nil {
			return "", err
		}
		changed, overlay := filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json")
		index, err := json.Marshal(map[string]map[string]string{"Replace": {m.file: changed}})
		if err = errors.Join(err, os.WriteFile(changed, []byte(source), 0o666), os.WriteFile(overlay, index, 0o666)); err != nil {
			return "", err
		}
		args = append(args, "-overlay", overlay)
	}
	if out, err := exec.CommandContext(ctx, "go", append(args, "./cmd/stmbench7")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return program, nil
}

// A catch is a command, and the first of its checks, programs or scenarios that failed.
type catch struct {
	command, item string
	// finished is the highest bound on preemptions that a program passed before it failed.
	finished int
}

// A hunt is what some runs on one mutant found.
type hunt struct {
	caught  int
	catches []catch
}

func (h hunt) String() string {
	if h.catches == nil {
		return "SURVIVED"
	}
	var each []string
	for _, c := range h.catches {
		each = append(each, c.command+": "+c.item)
	}
	return strings.Join(each, ", ")
}

func (m mutant) hunt(ctx context.Context, dir, sound string, times int) (h hunt, err error) {
	program := sound
	if m.file != "" {
		if program, err = m.build(ctx, dir); err != nil {
			return h, err
		}
		defer os.Remove(program)
	}
	commands := []string{"check", "explore", "crash"}
	for range times {
		c, err := h.catchAgain(ctx, program, m.engine)
		if c == (catch{}) && err == nil {
			c, err = firstCatch(ctx, program, m.engine, commands)
		}
		if err != nil {
			return h, err
		}
		if c == (catch{}) {
			continue
		}
		// The command that caught it last time is likeliest to again.
		commands = append([]string{c.command}, slices.DeleteFunc(commands, func(other string) bool { return other == c.command })...)
		if h.caught++; slices.Contains(h.catches, c) {
			continue
		}
		if h.catches = append(h.catches, c); m.file != "" {
			if err := c.requirePass(ctx, sound, m.engine); err != nil {
				return h, err
			}
		}
	}
	return h, nil
}

// catchAgain tries only the check or scenario that made the first catch. Each has a process of
// its own, so that is what the whole command would do, without the time for those before it.
func (h hunt) catchAgain(ctx context.Context, program, engine string) (catch, error) {
	if h.catches == nil || h.catches[0].command == "explore" {
		return catch{}, nil
	}
	return firstFailure(ctx, program, h.catches[0].command, "--stm", engine, "--strict=false", "--only", h.catches[0].item)
}

func firstCatch(ctx context.Context, program, engine string, commands []string) (catch, error) {
	for _, command := range commands {
		// What is undecided or skipped is no catch, and the next command may still make one.
		if c, err := firstFailure(ctx, program, command, "--stm", engine, "--strict=false"); c != (catch{}) || err != nil {
			return c, err
		}
	}
	return catch{}, nil
}

// requirePass shows that it was the mutation that failed.
func (c catch) requirePass(ctx context.Context, sound, engine string) error {
	args := []string{c.command, "--stm", engine, "--only", c.item}
	if c.item == stmtest.Generated().Name() {
		args = []string{c.command, "--stm", engine, "--program", c.item}
	} else if c.command == "explore" {
		// The mutant failed partway through the next bound, and all of it may need more than the default budget.
		args = []string{c.command, "--stm", engine, "--program", c.item, "--preemptions", strconv.Itoa(c.finished + 1), "--work", "1000"}
	}
	again, err := firstFailure(ctx, sound, args...)
	if again != (catch{}) {
		return fmt.Errorf("%s fails with no mutation too", strings.Join(args, " "))
	}
	return err
}

// firstFailure runs a command of the program until it reports an unexpected failure.
func firstFailure(ctx context.Context, program string, args ...string) (catch, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, append(args, "--format", "json")...)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return catch{}, err
	}
	for lines := json.NewDecoder(stdout); err == nil; {
		var r stmtest.Exploration
		if err = lines.Decode(&r); r.Unexpected() {
			_, _ = cmd.Process.Kill(), cmd.Wait() // its children do not outlive it
			return catch{args[0], r.Name, r.Preemptions}, nil
		}
	}
	if err == io.EOF {
		err = nil
	} else {
		_ = cmd.Process.Kill()
	}
	if err = errors.Join(err, cmd.Wait()); err != nil {
		return catch{}, fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return catch{}, nil
}
