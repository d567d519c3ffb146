package explore

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
)

// maxRows is the most steps that a table shows.
const maxRows = 1000

// A tracer writes the table of a schedule. It takes a stack at every step, so
// only a replay has one.
type tracer struct {
	names   map[uintptr]string
	cells   map[uintptr]string // apart, since a cell has the address of its word
	labeled []any              // keeps the named addresses from being reused
	unnamed int
	pending [MaxGoroutines]row
	// beginning is the remark that precedes a goroutine's next step, if that starts an attempt.
	beginning [MaxGoroutines]string
	rows      []row
	steps     int
	// open is the row of the step under way, whose word has yet to be read back.
	open   int
	before uint64 // that word before the step
}

// A row is a step, or else a remark that follows a step.
type row struct {
	step        int // from 1; a remark has that of the step before it
	isStep      bool
	goroutine   int
	text, where string
	word        *stm.Word
}

func newTracer() *tracer {
	return &tracer{names: map[uintptr]string{}, cells: map[uintptr]string{}, open: none}
}

func (m *machine) label(name string, pointer any) {
	if m.tracer != nil {
		m.tracer.label(name, pointer)
	}
}

func (m *machine) labelVars(vars []stm.Var[int64]) {
	for v := 0; v < len(vars) && m.tracer != nil; v++ {
		m.label(history.VarName(v), &vars[v])
	}
}

// note adds a remark about what a goroutine has just done.
func (m *machine) note(id int, text string) {
	if tr := m.tracer; tr != nil && !m.closed.Load() {
		tr.remark(id, text)
	}
}

// completeRow completes the last step's row, before anything else can change its word.
func (m *machine) completeRow() {
	if tr := m.tracer; tr != nil && tr.open != none {
		r := &tr.rows[tr.open]
		if tr.open = none; r.word != nil {
			if now := peek(r.word); now == tr.before && strings.HasPrefix(r.text, "cas") {
				r.text += " leaves " + wordText(now)
			} else {
				r.text += " = " + wordText(now)
			}
		}
	}
}

// peek reads a Word without taking a step. No goroutine runs meanwhile.
func peek(w *stm.Word) uint64 { return reflect.ValueOf(w).Elem().FieldByName("v").Uint() }

// wordText shows the top bit apart, since engines commonly make it the lock.
func wordText(word uint64) string {
	switch {
	case word >= 1<<63:
		return fmt.Sprintf("top|%#x", word&^(1<<63))
	case word >= 1<<16:
		return fmt.Sprintf("%#x", word)
	}
	return strconv.FormatUint(word, 10)
}

func (tr *tracer) remark(id int, text string) {
	if tr.steps <= maxRows {
		tr.rows = append(tr.rows, row{step: tr.steps, goroutine: id, text: text})
	}
}

func (tr *tracer) take(step, id, running int) {
	if running != none && running != id {
		tr.remark(running, "is preempted")
	}
	if text := tr.beginning[id]; text != "" {
		tr.beginning[id] = ""
		tr.remark(id, text)
	}
	if tr.steps = step + 1; tr.steps <= maxRows {
		r := tr.pending[id]
		if r.step, tr.open = tr.steps, len(tr.rows); r.word != nil {
			tr.before = peek(r.word)
		}
		tr.rows = append(tr.rows, r)
	}
}

var (
	stmPackage  = reflect.TypeFor[stm.Word]().PkgPath() + "."
	ownPackages = path.Dir(reflect.TypeFor[machine]().PkgPath()) + "/"
	// verbs has the operation behind each method that is a scheduling point.
	verbs = map[string]string{
		"Load": "load", "load": "load", "Current": "load", "current": "load", "meta": "load",
		"Store": "store", "StoreRelease": "store", "Publish": "store", "PublishRelease": "store", "storeAlone": "store", "Add": "add", "add": "add",
		"readValue": "read", "writeValue": "write", "restore": "restore",
		"Swap": "swap", "CompareAndSwap": "cas", "Replace": "cas", "Point": "access", "beforeManager": "call", "pause": "look at",
	}
	// events has what the manager is called for, by the function that calls it.
	events     = map[string]string{"startContender": "start", "opened": "open", "reportOpens": "open", "decide": "resolve", "aborted": "abort", "attempt": "commit"}
	decoration = regexp.MustCompile(`\[\.\.\.\]|\(\*?|\)|\.func\d+|\.deferwrap\d+|-range\d+|-fm`)
)

// announce describes the step that id is about to take, from its stack.
func (tr *tracer) announce(id int, object any) {
	if tr.steps > maxRows {
		return
	}
	r := row{isStep: true, goroutine: id}
	r.word, _ = object.(*stm.Word)
	var verb, event string
	for _, frame := range callers() {
		inSTM, own := strings.HasPrefix(frame.Function, stmPackage), strings.HasPrefix(frame.Function, ownPackages)
		method := frame.Function[strings.LastIndex(frame.Function, ".")+1:]
		if verb == "" {
			if inSTM || own {
				verb = verbs[method]
			}
			continue
		}
		if verb == "call" && r.where == "" {
			event = events[method]
		}
		// The engine's own line says most. The shared loop's steps have none.
		if r.where != "" && (inSTM && (method == "attempt" || method == "run") ||
			own || strings.HasPrefix(frame.Function, "runtime.")) {
			break
		}
		if r.where == "" || !inSTM {
			r.where = place(frame)
		}
		if !inSTM {
			break
		}
	}
	r.text = cmp.Or(verb, "access") + " " + tr.name(object)
	if event != "" {
		r.text = "manager: " + event
	}
	tr.pending[id] = r
}

// place gives a frame as "transaction.Commit tl2.go:141".
func place(frame runtime.Frame) string {
	_, function, _ := strings.Cut(path.Base(decoration.ReplaceAllString(frame.Function, "")), ".")
	return fmt.Sprintf("%s %s:%d", function, path.Base(frame.File), frame.Line)
}

func (tr *tracer) name(object any) string {
	switch object.(type) {
	case nil:
		return "shared state"
	case *stm.Memory:
		return "manager"
	}
	address := reflect.ValueOf(object).Pointer()
	if tr.names[address] == "" {
		tr.unnamed++
		tr.names[address], tr.labeled = fmt.Sprintf("object%d", tr.unnamed), append(tr.labeled, object)
	}
	return tr.names[address]
}

// label names the Words, Pointers and Cells that can be reached from root, after their fields.
func (tr *tracer) label(name string, root any) {
	const depth = 3 // pointers to follow
	tr.labeled = append(tr.labeled, root)
	tr.walk(name, reflect.ValueOf(root), depth)
}

// labelValue names a value after its cell, if that has a name.
func (tr *tracer) labelValue(c *stm.Cell, pointer any) {
	cell, address := tr.cells[reflect.ValueOf(c).Pointer()], reflect.ValueOf(pointer).Pointer()
	if cell != "" && tr.names[address] == "" {
		tr.names[address], tr.labeled = cell+".value", append(tr.labeled, pointer)
	}
}

func (tr *tracer) walk(name string, v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Pointer:
		if depth > 0 && !v.IsNil() {
			tr.walk(name, v.Elem(), depth-1)
		}
	case reflect.Array, reflect.Slice:
		for i := range min(v.Len(), maxRows) {
			if depth > 0 || v.Kind() == reflect.Array {
				tr.walk(fmt.Sprintf("%s[%d]", name, i), v.Index(i), max(depth-1, 0))
			}
		}
	case reflect.Struct:
		tr.walkStruct(name, v, depth)
	}
}

func (tr *tracer) walkStruct(name string, v reflect.Value, depth int) {
	give := func(name string, v reflect.Value) {
		if v.CanAddr() && tr.names[v.UnsafeAddr()] == "" {
			tr.names[v.UnsafeAddr()] = name
		}
	}
	switch kind, _, _ := strings.Cut(v.Type().PkgPath()+"."+v.Type().Name(), "["); kind {
	case stmPackage + "Word":
		give(name, v)
	case stmPackage + "Pointer":
		give(name, v.FieldByName("p"))
	case stmPackage + "Var":
		tr.walkStruct(name, v.FieldByName("cell"), depth)
	case stmPackage + "Cell":
		if v.CanAddr() && tr.cells[v.UnsafeAddr()] == "" {
			tr.cells[v.UnsafeAddr()] = name
		}
		give(name+".word", v.FieldByName("Word"))
		give(name+".version", v.FieldByName("current"))
		give(name+".meta", v.FieldByName("meta"))
	case stmPackage + "Thread":
		give(name+".status", v.FieldByName("status"))
	case stmPackage + "Memory":
	default:
		for field, value := range v.Fields() {
			if field.Anonymous {
				tr.walk(name, value, depth)
			} else if field.Name != "_" {
				tr.walk(strings.TrimPrefix(name+"."+field.Name, "."), value, depth)
			}
		}
	}
}

// A detail is how much of a schedule its table has.
type detail uint8

const (
	everyStep detail = iota
	// remarksOnly leaves out the engine's accesses to shared memory.
	remarksOnly
)

// print writes the first shown steps of total, with a column for each goroutine.
func (tr *tracer) print(w io.Writer, shown, total int, d detail) {
	columns := 0
	for _, r := range tr.rows {
		columns = max(columns, r.goroutine+1)
	}
	if columns == 0 {
		return
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "step\t")
	for id := range columns {
		fmt.Fprint(table, perform.GoroutineName(id), "\t")
	}
	fmt.Fprintln(table, [...]string{everyStep: "where", remarksOnly: ""}[d])
	rows := slices.DeleteFunc(slices.Clone(tr.rows), func(r row) bool { return r.step > shown || r.isStep && d == remarksOnly })
	for _, r := range fold(rows) {
		cells := make([]string, columns+2)
		cells[0], cells[r.goroutine+1], cells[columns+1] = fmt.Sprintf("%4d", r.step), r.text, r.where
		if !r.isStep && d == everyStep {
			cells[0], cells[r.goroutine+1] = "", "-- "+r.text
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	table.Flush()
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
	if total > shown {
		fmt.Fprintf(w, "and %s more\n", Count(total-shown, "step"))
	}
}
