package param

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Words gives parameters as NAME=VALUE words. Unlike ones never read alike.
func Words(params map[string]string) string {
	word := func(text string) string {
		if text == "" || strings.ContainsAny(text, ` ="`) {
			return strconv.Quote(text)
		}
		return text
	}
	var words []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		words = append(words, word(name)+"="+word(params[name]))
	}
	return strings.Join(words, " ")
}

// Split reads NAME:KEY=VALUE:KEY=VALUE, in which a comma may stand for any colon but the first.
// A KEY alone has an empty value, which turns a switch on.
func Split(text string) (name string, values map[string]string, _ error) {
	name, rest, _ := strings.Cut(text, ":")
	for _, pair := range strings.FieldsFunc(rest, func(r rune) bool { return r == ':' || r == ',' }) {
		key, value, _ := strings.Cut(pair, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		if _, twice := values[key]; twice {
			return name, nil, fmt.Errorf("%s is given twice", key)
		}
		values = With(values, key, strings.TrimSpace(value))
	}
	return strings.TrimSpace(name), values, nil
}

// Join writes what [Split] reads, with the keys in order.
func Join(name string, values map[string]string) string {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name += ":" + key + "=" + Typed(values[key])
	}
	return name
}

// Typed respells a time that Go writes with a letter which keyboards lack.
func Typed(value string) string { return strings.ReplaceAll(value, "µs", "us") }

// SplitByName cuts a=1,2,b=3 into a=1,2 and b=3.
func SplitByName(text string) (uses []string) {
	for item := range strings.SplitSeq(text, ",") {
		if uses == nil || strings.Contains(item, "=") {
			uses = append(uses, item)
		} else {
			uses[len(uses)-1] += "," + item
		}
	}
	return uses
}

// NameIn returns the name in NAME=VALUE, or nothing if the text has none.
func NameIn(use string) string {
	if name, _, named := strings.Cut(use, "="); named {
		return strings.ToLower(strings.TrimSpace(name))
	}
	return ""
}

// Lists has the values of each name. As a flag it takes NAME=VALUE, and after
// a comma either another NAME=VALUE or one more value of the same name.
type Lists map[string][]string

func (Lists) Type() string   { return "NAME=VALUE" }
func (Lists) String() string { return "" }

func (l Lists) Set(text string) error {
	for _, use := range SplitByName(text) {
		name := NameIn(use)
		_, values, _ := strings.Cut(use, "=")
		for value := range strings.SplitSeq(values, ",") {
			if value = strings.TrimSpace(value); name == "" || value == "" {
				return errors.New("want NAME=VALUE, such as zipf=0.9")
			}
			l[name] = append(l[name], value)
		}
	}
	return nil
}

// mostExpanded is past any sweep's limit, and keeps a few lists from filling the memory.
const mostExpanded = 20_000

var valueList = regexp.MustCompile(`=[^:/]*`)

// Expand reads a list of names whose parameters may have lists of their own, and returns every combination.
// After a parameter, an item that isName refuses is one more value or one more parameter. So
// "a:n=1,2,b" is "a:n=1", "a:n=2" and "b".
func Expand(list string, isName func(string) bool) (names []string, _ error) {
	var groups []string
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		head, last := item[:strings.IndexAny(item+":", ":/")], len(groups)-1
		switch {
		case item == "":
			return nil, errEmptyName
		case last >= 0 && strings.Contains(head, "="):
			groups[last] += ":" + item
		case last >= 0 && !isName(head) && strings.Contains(groups[last][strings.LastIndexAny(groups[last], ":/")+1:], "="):
			groups[last] += "," + item
		default:
			groups = append(groups, item)
		}
	}
	for _, group := range groups {
		starts, done := []string{""}, 0
		for _, at := range valueList.FindAllStringIndex(group, -1) {
			values := strings.Split(group[at[0]+1:at[1]], ",")
			if len(names)+len(starts)*len(values) > mostExpanded {
				return nil, fmt.Errorf("the lists make more than %d combinations", mostExpanded)
			}
			var longer []string
			for _, start := range starts {
				for _, value := range values {
					longer = append(longer, start+group[done:at[0]+1]+value)
				}
			}
			starts, done = longer, at[1]
		}
		for _, start := range starts {
			names = append(names, start+group[done:])
		}
	}
	return names, nil
}
