package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func completionCommand() command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return command{
		name: "completion", operands: "SHELL", choices: shells, summary: "print a script that completes commands, flags and names in a shell",
		help: `
Prints the script for bash, zsh, fish or powershell. It asks this program for the
names, so the engines, managers and benchmarks of your own build are among them.

  source <(stmbench7 completion bash)`,
		setup: func(*pflag.FlagSet) action {
			return func(_ context.Context, con console, operands []string) error {
				shell, err := oneOperand(operands, "shell")
				if err == nil {
					err = usage(choiceValue(&shell, shells...).Set(shell))
				}
				if err != nil {
					return err
				}
				root := con.commandTree()
				root.Use = strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") // an outside program has a name of its own
				switch shell {
				case "bash":
					return root.GenBashCompletionV2(con.out, true)
				case "zsh":
					return root.GenZshCompletion(con.out)
				case "fish":
					return root.GenFishCompletion(con.out, true)
				}
				return root.GenPowerShellCompletionWithDesc(con.out)
			}
		},
	}
}

// addCompletions leaves file names to the shell, for the flags and operands that take them.
func (c command) addCompletions(cmd *cobra.Command) {
	if c.operands == "" || c.choices != nil {
		cmd.ValidArgsFunction = cobra.FixedCompletions(c.choices, cobra.ShellCompDirectiveNoFileComp)
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if kind, _ := pflag.UnquoteUsage(f); kind == "FILE" || kind == "DIR" || f.Name == "input" {
			return
		}
		// This fails only for a flag that is missing, or that has a function already.
		_ = cmd.RegisterFlagCompletionFunc(f.Name, func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return c.complete(f, typed), cobra.ShellCompDirectiveNoFileComp
		})
	})
}

// complete finishes the last item of a list, or the last option or parameter of an engine or a manager.
func (c command) complete(f *pflag.Flag, typed string) (whole []string) {
	done, names := typed[:strings.LastIndexAny(typed, ",/:")+1], c.valuesOf(f)
	if words := strings.Split(done[strings.LastIndex(done, ",")+1:], "/"); words[0] != "" {
		engine, _, _ := param.Split(words[0])
		owner, _, _ := param.Split(words[len(words)-1])
		names = nil
		for _, option := range variant.Options {
			if owner == "" && (variant.Variant{Engine: engine}).LeavesOpen(option.Name) {
				names = append(names, variant.Choices(option.Name)...)
			}
		}
		d, _ := stm.Lookup(owner) // one that is unknown has no parameters
		m, _ := contention.Lookup(owner)
		for _, p := range append(param.Declared(d.Parameters), param.Declared(m.Parameters)...) {
			names = append(names, p.Name+"=")
		}
	}
	for _, name := range names {
		if strings.HasPrefix(strings.ToLower(done+name), strings.ToLower(typed)) {
			whole = append(whole, done+name)
		}
	}
	return whole
}

// valuesOf lists the names that a flag takes, where those are known before it runs.
func (c command) valuesOf(f *pflag.Flag) []string {
	if fixed, ok := f.Value.(interface{ Names() []string }); ok && fixed.Names() != nil {
		return fixed.Names()
	}
	switch f.Name {
	case "stm", "baseline", "renew", "stm-name":
		return variant.Choices("stm")
	case "y":
		return report.Quantities()
	case "only", "exclude", "skip", "expect":
		return c.itemNames()
	}
	return nil
}

// itemNames lists what the command's --only chooses among.
func (c command) itemNames() (names []string) {
	for _, suite := range []kitSuite{checkSuite(), crashSuite()} {
		for _, item := range suite.items {
			if suite.command == c.name {
				names = append(names, item.Name)
			}
		}
	}
	if c.name == "run" || c.name == "sweep" {
		mix, _ := new(workloads.Resolver).Mix(record.Config{}) // the default one can always run
		for _, op := range mix {
			names = append(names, op.Name)
		}
	}
	return names
}
