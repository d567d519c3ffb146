package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

// addFormatFlag declares --format, whose default is the first choice.
func addFormatFlag(flags *pflag.FlagSet, choices ...string) *string {
	format := choices[0]
	flags.Var(choiceValue(&format, choices...), "format", "the output's format: "+strings.Join(choices, ", "))
	return &format
}

// oneOperand returns a command's only operand.
func oneOperand(operands []string, what string) (string, error) {
	switch len(operands) {
	case 0:
		return "", usage(errors.New("missing the " + what))
	case 1:
		return operands[0], nil
	}
	return "", usage(fmt.Errorf("unexpected argument %q after the %s", operands[1], what))
}
