// Package experiment reads and writes experiment files: TOML in which each key is a flag.
// It knows no flag itself, so a new one needs no change here.
package experiment

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/stmbench7-go/stmbench7/internal/bom"
	"github.com/stmbench7-go/stmbench7/internal/infile"
)

// maxBytes is some twenty times a large experiment.
const maxBytes = 64 << 10

// A Kind is a name that may stand in double brackets.
type Kind string

// The kinds of table, in the order in which they are written.
const (
	Matrix Kind = "matrix"
	Figure Kind = "figure"
	Table  Kind = "table"
)

var kinds = []Kind{Matrix, Figure, Table}

// A File has the settings at its top, and any number of sections of each kind.
type File struct {
	Top      Section
	Sections map[Kind][]Section
}

// A Section is some settings, in the order of their lines.
type Section struct {
	Place
	Settings []Setting
}

// A Setting is a flag with its values, each of which is one use of the flag.
type Setting struct {
	Place
	Name   string
	Values []string
}

// A Place is a line of a file, a whole file if Line is 0, or the command line if it is zero.
type Place struct {
	Path string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.Path
	}
	return fmt.Sprintf("%s:%d", p.Path, p.Line)
}

// Blame puts the place before an error, which may be nil.
func (p Place) Blame(err error) error {
	if err == nil || p.Path == "" {
		return err
	}
	return fmt.Errorf("%v: %w", p, err)
}

// Read reads the file at path. Its errors name the line.
func Read(path string) (*File, error) {
	whole := Place{Path: path}
	text, err := infile.Read(path, maxBytes)
	text = bom.Decode(text)
	var top map[string]any
	if err == nil {
		err = toml.Unmarshal(text, &top)
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		whole.Line, _ = bad.Position()
		err = errors.New("not valid TOML: " + strings.TrimPrefix(bad.Error(), "toml: "))
	}
	if err == nil && len(top) == 0 {
		err = errors.New("the file has no settings")
	}
	if err != nil {
		return nil, whole.Blame(err)
	}

	f, lines := &File{Sections: map[Kind][]Section{}}, findLines(text)
	for _, kind := range kinds {
		value, present := top[string(kind)]
		tables, isList := value.([]any)
		if present && !isList {
			tables = []any{nil} // single brackets, perhaps
		}
		delete(top, string(kind))
		for i, value := range tables {
			start := Place{path, cmp.Or(lines[spot{kind, i, ""}], lines[spot{name: string(kind)}])}
			table, ok := value.(map[string]any)
			if !ok {
				return nil, start.Blame(fmt.Errorf("%s must head its settings, as [[%[1]s]]", kind))
			}
			s, err := newSection(start, table, func(name string) int { return cmp.Or(lines[spot{kind, i, name}], start.Line) })
			if err != nil {
				return nil, err
			}
			f.Sections[kind] = append(f.Sections[kind], s)
		}
	}
	f.Top, err = newSection(whole, top, func(name string) int { return lines[spot{name: name}] })
	return f, err
}

func newSection(start Place, table map[string]any, lineOf func(name string) int) (Section, error) {
	s := Section{Place: start}
	for name := range table {
		s.Settings = append(s.Settings, Setting{Place: Place{start.Path, lineOf(name)}, Name: name})
	}
	slices.SortFunc(s.Settings, func(a, b Setting) int { return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name)) })
	for i, setting := range s.Settings {
		values, err := uses(table[setting.Name])
		if err != nil {
			return s, setting.Blame(fmt.Errorf("%.100q %w", setting.Name, err))
		}
		s.Settings[i].Values = values
	}
	return s, nil
}

// uses turns a value into uses of a flag: one for each element of an array, and NAME=A,B for each key of a table.
func uses(value any) (texts []string, _ error) {
	table, ok := value.(map[string]any)
	if !ok {
		return scalars(value)
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		values, err := scalars(table[name])
		if err != nil {
			return nil, err
		}
		texts = append(texts, name+"="+strings.Join(values, ","))
	}
	return texts, nil
}

func scalars(value any) (texts []string, _ error) {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	for _, item := range list {
		switch item := item.(type) {
		case string, bool, int64:
			texts = append(texts, fmt.Sprint(item))
		case float64:
			texts = append(texts, strconv.FormatFloat(item, 'f', -1, 64))
		case map[string]any:
			return nil, errors.New("is no kind of section (choose from [[matrix]], [[figure]], [[table]])")
		default:
			return nil, errors.New("must be a string, a number, true or false, or an array of those")
		}
	}
	if texts == nil {
		return nil, errors.New("is an empty list")
	}
	return texts, nil
}

// TOML writes the file.
func (f *File) TOML() ([]byte, error) {
	var text bytes.Buffer
	err := f.Top.write(&text)
	for _, kind := range kinds {
		for _, s := range f.Sections[kind] {
			fmt.Fprintf(&text, "\n[[%s]]\n", kind)
			err = errors.Join(err, s.write(&text))
		}
	}
	return text.Bytes(), err
}

// joined has one setting for each name that has any values, since TOML allows a key only once.
func (s Section) joined() (settings []Setting) {
	for _, setting := range s.Settings {
		if i := slices.IndexFunc(settings, func(earlier Setting) bool { return earlier.Name == setting.Name }); i >= 0 {
			settings[i].Values = slices.Concat(settings[i].Values, setting.Values)
		} else if len(setting.Values) > 0 {
			settings = append(settings, setting)
		}
	}
	return settings
}

// write encodes a key at a time, to keep them in their order.
func (s Section) write(text *bytes.Buffer) error {
	for _, setting := range s.joined() {
		values := make([]any, len(setting.Values))
		for i, v := range setting.Values {
			values[i] = v
			if n, err := strconv.ParseInt(v, 10, 64); err == nil && strconv.FormatInt(n, 10) == v {
				values[i] = n
			} else if v == "true" || v == "false" {
				values[i] = v == "true"
			}
		}
		entry := map[string]any{setting.Name: values}
		if len(values) == 1 {
			entry[setting.Name] = values[0]
		}
		if err := toml.NewEncoder(text).Encode(entry); err != nil {
			return err
		}
	}
	return nil
}
