package outfile

import (
	"fmt"
	"os"

	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Uses are all the files that a command reads and writes. A command lists them before any work,
// so that no output can replace an input or another output, under whatever name.
type Uses []use

type use struct {
	access access
	// role names the file for the user, such as "--svg" or "the results file".
	role string
	// Either path is set, or the file is open already.
	path string
	open *os.File
}

// An access is what a command does with a file.
type access int

const (
	read access = iota
	replaced
	updated
	printed
	filled // a folder
)

// shared reports whether a file can take the same access twice.
func (a access) shared() bool { return a == read || a == printed || a == filled }

// Input is a file that is only read. Here and below, an empty path is no file.
func Input(role, path string) Uses { return named(read, role, path) }

// Output is some files for [Write].
func Output(role string, paths ...string) Uses { return named(replaced, role, paths...) }

// Updated is a file that its owner reads and changes in place, such as a sweep's results.
func Updated(role, path string) Uses { return named(updated, role, path) }

// Folder is a folder for outputs, which [Uses.Prepare] creates.
func Folder(role, path string) Uses { return named(filled, role, path) }

func named(a access, role string, paths ...string) (uses Uses) {
	for _, path := range paths {
		if path != "" {
			uses = append(uses, use{access: a, role: role, path: path})
		}
	}
	return uses
}

// InputsOf is the files that a run of a resolved configuration reads.
func InputsOf(c record.Config) Uses {
	return append(Input("--input", c.Input), Input("--model", workloads.ModelFile(c))...)
}

// InputStream is standard input, in case it has been redirected from a file.
func InputStream(role string, f *os.File) Uses { return Uses{{access: read, role: role, open: f}} }

// OutputStream is standard output or error, in case it has been redirected to a file.
func OutputStream(role string, f *os.File) Uses { return Uses{{access: printed, role: role, open: f}} }

func (u use) identify() identity {
	if u.path != "" {
		return identify(u.path)
	}
	if info, err := u.open.Stat(); err == nil && info.Mode().IsRegular() {
		return identity{existing: info}
	}
	return identity{} // a terminal or a pipe keeps nothing that could be lost
}

// Conflict names two uses of one file that cannot go together. It changes nothing.
func (uses Uses) Conflict() error {
	type seen struct {
		use
		identity
	}
	byMissing := map[string][]seen{}
	for _, u := range uses {
		id := u.identify()
		for _, earlier := range byMissing[id.missing] {
			if (u.access != earlier.access || !u.access.shared()) && os.SameFile(id.existing, earlier.existing) {
				return conflict(earlier.use, u)
			}
		}
		byMissing[id.missing] = append(byMissing[id.missing], seen{u, id})
	}
	return nil
}

func conflict(a, b use) error {
	names := a.path + " is " + b.path
	if a.path == b.path || a.path == "" || b.path == "" {
		names = max(a.path, b.path)
	}
	if names != "" {
		names = " (" + names + ")"
	}
	return fmt.Errorf("%s and %s name the same file%s, so one would overwrite the other", a.role, b.role, names)
}

// Prepare refuses a [Uses.Conflict], creates the folders, and then refuses a file that could not be written.
func (uses Uses) Prepare() error {
	if err := uses.Conflict(); err != nil {
		return err
	}
	steps := map[access]func(path string) error{
		filled: func(path string) error { return os.MkdirAll(path, 0o777) }, updated: checkUpdate, replaced: check,
	}
	for _, a := range []access{filled, updated, replaced} {
		for _, u := range uses {
			if u.access != a {
				continue
			}
			if err := steps[a](u.path); err != nil {
				return fmt.Errorf("%s: %w", u.role, err)
			}
		}
	}
	return nil
}

// Written yields the path and the role of each file that would be written.
func (uses Uses) Written(yield func(path, role string) bool) {
	for _, u := range uses {
		if (u.access == replaced || u.access == updated) && !yield(u.path, u.role) {
			return
		}
	}
}
