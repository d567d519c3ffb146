package accuracy

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/internal/bom"
	"github.com/stmbench7-go/stmbench7/internal/infile"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Curve is someone's measurements of one engine on one workload.
type Curve struct {
	// Config is resolved, as a run on one simulated core.
	Config record.Config
	// Rates has the operations a second, by thread count. It has several where rows repeat.
	Rates map[int][]float64
	line  int // of its first row
}

const (
	maxCurveBytes = 4 << 20
	maxCurves     = 1000
)

var (
	neededColumns = []string{"stm", "benchmark", "threads", "ops_per_s"}
	// A report's CSV has the settings in more columns than a file need have. These go to the flags of their names, and the others to --param.
	flagColumns  = []string{"stm", "cm", "wait", "validation", "benchmark", "read_percent", "size", "structure", "traversals", "keys", "only", "exclude", "input", "pin"}
	wordsColumns = []string{"params", "stm_params"}
)

// ReadCurves reads a CSV file of measurements.
//
// Rows that differ only in their threads make one curve, which needs a row for one thread. Repeated rows
// count as their median. The columns params and read_percent may be left out, and a report's CSV works as
// it is. Tabs, semicolons or bars may stand for the commas, but a fraction always takes a decimal point.
func ReadCurves(path string) ([]Curve, error) {
	content, err := infile.Read(path, maxCurveBytes)
	var curves []Curve
	if err == nil {
		curves, err = parseCurves(bom.Decode(content))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return curves, nil
}

// header finds the line that names the columns, and the separator before or after its name for the rate.
var header = regexp.MustCompile(`(?im)^.*(?:([,;\t|])[ "]*ops_per_s[ "]*(?:[,;\t|]|\r?$)|^[ "]*ops_per_s[ "]*([,;\t|]))`)

func parseCurves(text []byte) (curves []Curve, _ error) {
	at := header.FindSubmatchIndex(text)
	if at == nil {
		return nil, fmt.Errorf("no line names the columns (want %s, and any of params and read_percent)", strings.Join(neededColumns, ", "))
	}
	above := bytes.Count(text[:at[0]], []byte("\n"))
	rows := csv.NewReader(bytes.NewReader(text[at[0]:]))
	rows.Comma, rows.FieldsPerRecord = rune(text[max(at[2], at[4])]), -1
	rows.TrimLeadingSpace = rows.Comma != '\t'
	var (
		columns  []string
		resolver workloads.Resolver
		places   = map[string]int{}
	)
	for {
		fields, err := rows.Read()
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w", above+malformed.StartLine, malformed.Err)
		} else if err == io.EOF {
			return curves, checkCurves(curves)
		}
		line, _ := rows.FieldPos(0)
		line += above
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		var m measurement
		switch {
		case columns == nil:
			columns, err = readHeader(fields)
		case cmp.Or(fields...) == "" || strings.HasPrefix(fields[0], "#"):
		case len(fields) > len(columns) && cmp.Or(fields[len(columns):]...) != "":
			err = fmt.Errorf("it has %d fields, and there are %d columns", len(fields), len(columns))
		default:
			m, err = readRow(csvRow{columns, fields}, &resolver)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		if m.threads == 0 {
			continue
		}
		key, _ := json.Marshal(m.config) // it has nothing that JSON lacks
		if _, known := places[string(key)]; !known {
			if len(curves) == maxCurves {
				return nil, fmt.Errorf("line %d: the file is past the limit of %d curves", line, maxCurves)
			}
			places[string(key)], curves = len(curves), append(curves, Curve{m.config, map[int][]float64{}, line})
		}
		rates := curves[places[string(key)]].Rates
		rates[m.threads] = append(rates[m.threads], m.rate)
	}
}

func readHeader(fields []string) (columns []string, _ error) {
	for _, name := range fields {
		if name = strings.ToLower(name); name != "" && slices.Contains(columns, name) {
			return nil, fmt.Errorf("two columns are called %s", name)
		}
		columns = append(columns, strings.ReplaceAll(strings.ReplaceAll(name, " ", "_"), "-", "_"))
	}
	for _, name := range neededColumns {
		if !slices.Contains(columns, name) {
			return nil, fmt.Errorf("there is no column %s", name)
		}
	}
	return columns, nil
}

func checkCurves(curves []Curve) error {
	for _, c := range curves {
		if c.Rates[1] == nil {
			return fmt.Errorf("line %d: its curve has no row for 1 thread, which speed-ups are over", c.line)
		}
	}
	if !slices.ContainsFunc(curves, func(c Curve) bool { return len(c.Rates) > 1 }) {
		return errors.New("no row has more than 1 thread")
	}
	return nil
}

type csvRow struct{ columns, fields []string }

// get is empty for a column that the file or the row lacks.
func (r csvRow) get(column string) string {
	if i := slices.Index(r.columns, column); i >= 0 && i < len(r.fields) {
		return r.fields[i]
	}
	return ""
}

// A measurement is one row.
type measurement struct {
	config  record.Config
	threads int
	rate    float64
}

func readRow(r csvRow, resolver *workloads.Resolver) (m measurement, err error) {
	for _, column := range neededColumns {
		if r.get(column) == "" {
			return m, fmt.Errorf("%s is empty", column)
		}
	}
	if r.get("simulated_cores") != "" {
		return m, errors.New("the row was simulated, and is no measurement")
	}
	if m.threads, err = param.ParseCount[int](r.get("threads")); err != nil || m.threads > workloads.MaxThreads {
		return m, fmt.Errorf("threads cannot be %.40q (want a whole number from 1 to %d)", r.get("threads"), workloads.MaxThreads)
	}
	if m.rate, err = param.ParseFloat(r.get("ops_per_s")); err != nil || m.rate <= 0 {
		return m, fmt.Errorf("ops_per_s cannot be %.40q (want a number above 0, with a point before any fraction and no other separator)", r.get("ops_per_s"))
	}
	if m.config, err = r.config(); err == nil {
		m.config.SimulatedCores, m.config.Threads = 1, 1
		m.config, err = resolver.Resolve(m.config)
	}
	return m, err
}

// config reads the row as the flags of a run.
func (r csvRow) config() (record.Config, error) {
	given, flags := setting.Given{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	given.Declare(flags, false)
	var faults []error
	set := func(column, flag, value string) {
		if err := flags.Lookup(flag).Value.Set(value); err != nil {
			faults = append(faults, fmt.Errorf("%s cannot be %.100q: %w", column, r.get(column), err))
		}
	}
	for _, column := range flagColumns {
		if value := r.get(column); value != "" {
			if column == "only" || column == "exclude" {
				value = strings.ReplaceAll(value, "+", ",")
			}
			set(column, strings.ReplaceAll(column, "_", "-"), value)
		}
	}
	if sms := r.get("sms"); sms != "" {
		set("sms", "param", "sms="+sms)
	}
	for _, column := range wordsColumns {
		words, err := shellquote.Split(r.get(column))
		faults = append(faults, err)
		for _, word := range words {
			set(column, "param", word)
		}
	}
	c, err := given.Config()
	return c, cmp.Or(cmp.Or(faults...), err)
}
