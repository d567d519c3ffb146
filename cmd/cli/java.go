package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
)

// javaFlags are the original's way to choose an engine.
type javaFlags struct{ granularity, stm string }

func addJavaFlags(flags *pflag.FlagSet) *javaFlags {
	j := new(javaFlags)
	flags.VarP(value[string]{to: &j.granularity, kind: "NAME", parse: parseGranularity}, "granularity", "g",
		"as in the Java original, whose default is coarse: coarse, medium, none, or stm with -s")
	flags.VarP(value[string]{to: &j.stm, kind: "NAME", parse: parseSTMName}, "stm-name", "s", "as in the Java original, but with an engine's name: the same as --stm")
	return j
}

func parseGranularity(text string) (string, error) {
	if strings.EqualFold(text, "fine") {
		return "", errors.New("there is no fine-grained locking: the finest lock baseline is -g medium, and --stm tinystm locks each object")
	}
	return param.OneOf("coarse", "medium", "none", "stm")(text)
}

func parseSTMName(text string) (string, error) {
	_, err := variant.Parse(text)
	if err != nil && (strings.Contains(text, ".") || strings.HasSuffix(text, "Initializer")) {
		return "", errors.New(`an STM is chosen by name and not by a Java class: give --stm NAME, such as --stm tl2, from "stmbench7 list engines"`)
	}
	if err != nil {
		return "", err
	}
	return param.ParseName(text)
}

// refuseJavaOptions explains what follows "--", where the original takes an STM's own options.
func refuseJavaOptions(flags *pflag.FlagSet) error {
	if flags.Lookup("stm-name") == nil || flags.ArgsLenAtDash() != 0 || flags.NArg() == 0 {
		return nil
	}
	return usagef("an STM's options do not follow -- as in the Java original: in place of %q, give --cm, --wait or --validation", flags.Arg(0))
}

// choose puts the engine that the flags ask for into the given settings.
func (j *javaFlags) choose(given setting.Given) (err error) {
	if *j == (javaFlags{}) {
		return nil
	}
	if given["stm"] == nil {
		given["stm"] = []string{""}
	}
	for i := 0; i < len(given["stm"]) && err == nil; i++ {
		given["stm"][i], err = j.engine(given["stm"][i])
	}
	return err
}

// engine returns the engine that the flags and --stm, given as named, agree on.
// It is empty for the default.
func (j *javaFlags) engine(named string) (string, error) {
	if named != "" && j.stm != "" && !strings.EqualFold(named, j.stm) {
		return "", usagef("--stm %s and -s %s name different engines", named, j.stm)
	}
	named = cmp.Or(named, j.stm)
	switch {
	case j.granularity == "":
		return named, nil
	case j.granularity == "stm":
		if mem, err := stm.Open(named); err == nil && mem.Traits().NoRollback {
			return "", usagef("-g stm asks for an STM, which %s is not", named)
		}
		return named, nil
	case named != "" && !strings.EqualFold(named, j.granularity):
		return "", usagef("-g %s cannot go with engine %s", j.granularity, named)
	}
	return j.granularity, nil
}
