package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// addFormatFlag declares --format, whose default is the first choice.
func addFormatFlag(flags *pflag.FlagSet, choices ...string) *string {
	format := choices[0]
	flags.Var(choiceValue(&format, choices...), "format", "the output's format: "+strings.Join(choices, ", "))
	return &format
}

// refuseFlags returns an error if any of the named flags was given.
func refuseFlags(flags *pflag.FlagSet, why string, names ...string) error {
	if i := slices.IndexFunc(names, flags.Changed); i >= 0 {
		return usagef("--%s %s", names[i], why)
	}
	return nil
}

// oneOperand returns a command's only operand.
func oneOperand(operands []string, what string) (string, error) {
	switch len(operands) {
	case 0:
		return "", usagef("missing the %s", what)
	case 1:
		return operands[0], nil
	}
	return "", usagef("unexpected argument %q after the %s", operands[1], what)
}
