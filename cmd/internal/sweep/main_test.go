package sweep

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/cmd/internal/child"
	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/all"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

type params = map[string]string

func TestMain(m *testing.M) {
	registerOddEngines()
	if child.Is() {
		ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt)
		if err := Serve(ctx, child.Stdin(), os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Setenv("GORACE", "atexit_sleep_ms=0") // or each child idles for a second
	os.Exit(m.Run())
}

// An oddEngine is tl2 with something more done at each start.
type oddEngine struct {
	stm.Engine
	begin func()
}

type oddTransaction struct {
	stm.Transaction
	begin func()
}

func (e oddEngine) NewTransaction(t *stm.Thread) stm.Transaction {
	return oddTransaction{e.Engine.NewTransaction(t), e.begin}
}

func (t oddTransaction) Begin(readOnly bool) {
	t.begin()
	t.Transaction.Begin(readOnly)
}

// counterVariable names the energy counter that the engine "hot" drives.
const counterVariable = "SWEEP_TEST_COUNTER"

var ballast []byte

const ballastBytes = 24 << 20

func registerOddEngines() {
	signalSelf := func(s os.Signal) {
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Signal(s)
		time.Sleep(time.Hour)
	}
	for name, begin := range map[string]func(){
		"exits":       func() { os.Exit(3) },
		"quits":       func() { os.Exit(0) },
		"dies":        func() { go panic("on another goroutine"); time.Sleep(time.Hour) },
		"hangs":       func() { time.Sleep(time.Hour) },
		"prints":      func() { fmt.Print(`{"status": "chatter"}`) },
		"killed":      func() { signalSelf(os.Kill) },
		"interrupted": func() { signalSelf(os.Interrupt) },
		"hot":         func() { addJoule(os.Getenv(counterVariable)) },
		"heavy": func() {
			if ballast == nil {
				ballast = make([]byte, ballastBytes)
			}
		},
	} {
		d, _ := stm.Lookup("tl2")
		tl2 := d.New
		d.Name, d.Hidden, d.New = name, true, func(s stm.Settings) stm.Engine { return oddEngine{tl2(s), begin} }
		stm.Register(d)
	}
}

// addJoule advances a counter at one stroke. A failure shows as a wrong figure.
func addJoule(path string) {
	text, _ := os.ReadFile(path)
	microjoules, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	_ = os.WriteFile(path+".new", fmt.Appendln(nil, microjoules+1e6), 0o644)
	_ = os.Rename(path+".new", path)
}

// quickSpec has a cell of next to no work for each engine.
func quickSpec(count int, engines ...string) Spec {
	s := Spec{Count: count}
	for _, engine := range engines {
		s.Cells = append(s.Cells, record.Config{STM: engine, Benchmark: workloads.Hash, Params: params{"keys": "4"}, Ops: 20, Seed: 7})
	}
	return s
}

func mustPlan(t *testing.T, s Spec) *Plan {
	t.Helper()
	p, err := NewPlan(s)
	require.NoError(t, err)
	return p
}

// A bench is a results file in a directory of its own, and the notes of its sweeps.
type bench struct {
	t     *testing.T
	path  string
	notes string
}

func newBench(t *testing.T) *bench {
	return &bench{t: t, path: filepath.Join(t.TempDir(), "results.jsonl")}
}

func (b *bench) run(ctx context.Context, p *Plan, o Options) ([]record.Record, error) {
	b.notes = ""
	o.Note = func(note string) { b.notes += note + "\n" }
	if o.sysfs == "" {
		o.sysfs = filepath.Join(filepath.Dir(b.path), "no-sysfs")
	}
	return p.Run(ctx, b.path, o)
}

// complete runs the plan to its end, and returns what is then on disk.
func (b *bench) complete(p *Plan, o Options) []record.Record {
	b.t.Helper()
	records, err := b.run(b.t.Context(), p, o)
	require.NoError(b.t, err)
	file, err := record.ReadFile(b.path)
	require.NoError(b.t, err)
	require.False(b.t, file.Torn)
	require.Equal(b.t, records, file.Records)
	return records
}

// stopAfter interrupts the plan once the file has the given number of its trials.
func (b *bench) stopAfter(p *Plan, trials int) {
	b.t.Helper()
	ctx, cancel := context.WithCancel(b.t.Context())
	defer cancel()
	records, err := b.run(ctx, p, Options{Progress: func(now Progress) {
		if now.Done == trials {
			cancel()
		}
	}})
	require.ErrorIs(b.t, err, context.Canceled)
	require.Len(b.t, records, trials)
}

func (b *bench) text() string {
	text, err := os.ReadFile(b.path)
	require.NoError(b.t, err)
	return string(text)
}

func (b *bench) write(text string) { require.NoError(b.t, os.WriteFile(b.path, []byte(text), 0o644)) }

func (b *bench) files() (names []string) {
	entries, err := os.ReadDir(filepath.Dir(b.path))
	require.NoError(b.t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// trialsOf names each record by its engine and repetition.
func trialsOf(records []record.Record) (names []string) {
	for _, r := range records {
		names = append(names, fmt.Sprint(r.Config.STM, " ", r.Sweep.Repetition))
	}
	return names
}
