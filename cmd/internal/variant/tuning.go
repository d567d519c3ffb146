package variant

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
)

// A parameter of an engine, or of its manager, has one of these before its name wherever it stands beside a benchmark's.
const (
	EnginePrefix  = "stm."
	ManagerPrefix = manager + "."
)

// Prefixed reports whether the name is that of an engine's or a manager's parameter.
func Prefixed(name string) bool {
	return strings.HasPrefix(name, EnginePrefix) || strings.HasPrefix(name, ManagerPrefix)
}

// manager returns the variant's manager, or else the engine's default, with the parameters that the variant gives it and all that it declares.
func (v Variant) manager() (name string, given map[string]string, declared param.Declarations) {
	engine, _ := stm.Lookup(v.Engine) // an unknown one has no default
	name, given, _ = param.Split(cmp.Or(v.Params()[manager], engine.DefaultManager))
	d, _ := contention.Lookup(name) // and an unknown one declares nothing
	return name, given, param.Declared(d.Parameters)
}

// Tuning returns the engine's parameters and its manager's, by their prefixed names. A manager's name
// has only those that are not its defaults, so the rest are known only if this program has the manager.
func (v Variant) Tuning() map[string]string {
	tuning := map[string]string{}
	for name, value := range v.Params() {
		tuning[EnginePrefix+name] = param.Typed(value)
	}
	_, given, declared := v.manager()
	for _, d := range declared {
		tuning[ManagerPrefix+d.Name] = param.Typed(d.Default)
	}
	for name, value := range given {
		tuning[ManagerPrefix+name] = value
	}
	return tuning
}

// CompareParams orders parameters by name, but the choice of a manager first, since it decides which others exist.
func CompareParams(a, b string) int {
	key := func(name string) string {
		if name == EnginePrefix+manager {
			return ""
		}
		return name
	}
	return cmp.Compare(key(a), key(b))
}

// Tune sets a parameter by its prefixed name. It reports false if the variant has no such parameter, or sets it already.
func (v Variant) Tune(prefixed, value string) (Variant, bool) {
	if name, own := strings.CutPrefix(prefixed, EnginePrefix); own {
		return v.With(name, value), v.LeavesOpen(name)
	}
	name, managers := strings.CutPrefix(prefixed, ManagerPrefix)
	cm, given, declared := v.manager()
	_, set := given[name]
	return v.With(manager, param.Join(cm, param.With(given, name, value))), managers && !set && declared.Has(name)
}

// Untuned leaves out a parameter, by its prefixed name.
func (v Variant) Untuned(prefixed string) Variant {
	params := v.Params()
	if name, own := strings.CutPrefix(prefixed, EnginePrefix); own {
		delete(params, name)
	} else if cm, given, _ := param.Split(params[manager]); cm != "" {
		delete(given, strings.TrimPrefix(prefixed, ManagerPrefix))
		params[manager] = param.Join(cm, given)
	}
	return New(v.Engine, params)
}

// Fits compares the variant with a name, and needs no registry. The name covers the variant if that has all
// that the name gives. It means the variant if it also gives all in which that differs from the defaults.
func (v Variant) Fits(name string) (covers, means bool) {
	words := strings.Split(name, "/")
	engine, own, err := param.Split(words[0])
	tuning, params, unsaid := v.Tuning(), v.Params(), v.Brief().Params()
	has := func(prefix string, given map[string]string) bool {
		for name, value := range given {
			if !strings.EqualFold(tuning[prefix+name], param.Typed(cmp.Or(value, "true"))) {
				return false
			}
		}
		return true
	}
	covers = err == nil && strings.EqualFold(engine, v.Engine) && has(EnginePrefix, own)
	for name := range own {
		delete(unsaid, name)
	}
	for _, word := range words[1:] {
		value, given, _ := param.Split(word)
		covers = covers && slices.ContainsFunc(Options, func(o Option) bool {
			actual, changed, _ := param.Split(params[o.Name])
			if value == "" || !strings.EqualFold(value, actual) || !has(ManagerPrefix, given) {
				return false
			}
			maps.DeleteFunc(changed, func(name, _ string) bool { _, said := given[name]; return said })
			if len(changed) == 0 {
				delete(unsaid, o.Name)
			}
			return true
		})
	}
	return covers, covers && len(unsaid) == 0
}
