package kit

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/cmd/internal/child"
	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/tl2"
	"github.com/stmbench7-go/stmbench7/stmtest"
)

func overflow(depth int) int {
	if depth < 0 {
		return 0
	}
	return overflow(depth+1) + 1
}

var hoard [][]byte

// mishaps are engines that do something as they open, and are otherwise tl2.
var mishaps = map[string]func(){
	"chatty":   func() { fmt.Print("no line end") },
	"quitting": func() { os.Exit(0) },
	"fatal":    func() { debug.SetMaxStack(1 << 20); fmt.Print(overflow(0)) },
	"stray":    func() { go panic("on the engine's own goroutine"); time.Sleep(time.Hour) },
	"greedy": func() {
		for range 1000 {
			hoard = append(hoard, bytes.Repeat([]byte{1}, 1<<20))
		}
	},
}

// A stuck engine opens, but never begins a transaction. So no check on it can beat its deadline.
type stuck struct{ stm.Engine }

type stuckTx struct{ stm.Transaction }

func (e stuck) NewTransaction(t *stm.Thread) stm.Transaction {
	return stuckTx{e.Engine.NewTransaction(t)}
}
func (stuckTx) Begin(bool) { time.Sleep(time.Hour) }

func TestMain(m *testing.M) {
	if !child.Is() {
		os.Exit(m.Run())
	}
	tl2, _ := stm.Lookup("tl2")
	for name, mishap := range mishaps {
		stm.Register(stm.Definition{Name: name, DefaultManager: "backoff", New: func(s stm.Settings) stm.Engine { mishap(); return tl2.New(s) }})
	}
	stm.Register(stm.Definition{Name: "stuck", DefaultManager: "backoff", New: func(s stm.Settings) stm.Engine { return stuck{tl2.New(s)} }})
	if err := Serve(context.Background(), child.Stdin(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func TestEveryEndIsAVerdict(t *testing.T) {
	for _, c := range []struct {
		job     Job
		verdict stmtest.Verdict
		detail  string
	}{
		{Job{STM: "chatty"}, stmtest.Pass, "no write kept"},
		{Job{STM: "quitting"}, stmtest.Fail, "ended without a verdict: exit status 0"},
		{Job{STM: "fatal"}, stmtest.Fail, `(?s)crashed: fatal error: stack overflow.*kit\.overflow`},
		{Job{STM: "stray"}, stmtest.Fail, "crashed: panic: on the engine's own goroutine"},
		{Job{STM: "greedy", MemCap: 150e6}, stmtest.Fail, "out of memory: .* 150 MB"},
		{Job{STM: "stuck", Timeout: time.Nanosecond}, stmtest.Undecided, "out of time"},
	} {
		t.Run(c.job.STM, func(t *testing.T) {
			if c.job.MemCap > 0 && !child.CanCap {
				t.Skip(child.ErrNoCap)
			}
			c.job.Name = "rollback-error"
			r, err := Run(t.Context(), c.job)
			require.NoError(t, err)
			assert.Equal(t, stmtest.Result{STM: c.job.STM, Name: c.job.Name, Verdict: c.verdict, Detail: r.Detail, Isolation: r.Isolation, Cause: r.Cause}, r.Result)
			assert.Regexp(t, c.detail, r.Detail)
		})
	}
}

func TestKilledChildKeepsItsSize(t *testing.T) {
	r := Job{Timeout: time.Second}.judge(message{Size: "64 MB"}, child.Result{End: child.TimedOut, Cause: "killed"})
	assert.Equal(t, "64 MB", r.Size)
	assert.Equal(t, stmtest.Undecided, r.Verdict)
}

func TestAKillFromOutsideBlamesNoEngine(t *testing.T) {
	r := Job{Name: "bank", Expect: []string{"bank"}}.judge(message{}, child.Result{End: child.Killed, Cause: "killed from outside"})
	assert.Equal(t, stmtest.Result{Name: "bank", Verdict: stmtest.Undecided, Detail: "killed from outside"}, r.Result)
}

func TestAChildAtWorkKeepsTalking(t *testing.T) {
	heard := make(chan message, 3)
	_, stop := keepTalking(func(m message) error {
		select {
		case heard <- m:
		default:
		}
		return nil
	}, time.Millisecond)
	defer stop()
	for range cap(heard) {
		assert.Zero(t, <-heard, "a sign of life must change nothing in the reply")
	}
	r := Job{}.judge(message{}, child.Result{End: child.TimedOut, Cause: "killed"})
	assert.Equal(t, stmtest.Undecided, r.Verdict)
	assert.Contains(t, r.Detail, "no sign of life")
}

func TestDataRaceOverridesAPass(t *testing.T) {
	r := Job{}.judge(message{Result: &stmtest.Result{Verdict: stmtest.Pass}}, child.Result{End: child.Crashed, Cause: "WARNING: DATA RACE"})
	assert.True(t, r.Unexpected())
	assert.Contains(t, r.Detail, "DATA RACE")
}

func TestInterruptionIsNoVerdict(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Run(ctx, Job{STM: "tl2", Name: "bank"})
	assert.ErrorIs(t, err, context.Canceled)
}
