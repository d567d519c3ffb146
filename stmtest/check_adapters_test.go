package stmtest_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest"
)

// An upgrading STM writes in place under one lock and never rolls back. It begins every transaction
// as a reader, and starts it again at its first write. Its NewVar takes the lock too.
// All of that is legal.
type upgrading struct {
	mu       sync.RWMutex
	restarts int
}

var errUpgrade = errors.New("upgrade")

func upgradingSTM(restarts int) stm.Definition {
	return stm.Definition{Name: "upgrading", New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, &upgrading{restarts: restarts}) }}
}

func (u *upgrading) Traits() stm.Traits { return stm.Traits{Opaque: true, LoneRestarts: u.restarts} }

func (u *upgrading) NewVar(first stm.Version) *stm.Version {
	u.mu.Lock()
	defer u.mu.Unlock()
	return &first
}

func (*upgrading) Load(_ bool, v *stm.Version) (stm.Version, error) { return *v, nil }

func (*upgrading) Store(writer bool, v *stm.Version, version stm.Version) error {
	if !writer {
		return errUpgrade
	}
	*v = version
	return nil
}

func (u *upgrading) Run(_ bool, attempt func(writer bool) error) error {
	under := func(lock sync.Locker, writer bool) error {
		lock.Lock()
		defer lock.Unlock()
		return attempt(writer)
	}
	if err := under(u.mu.RLocker(), false); err != errUpgrade {
		return err
	}
	return under(&u.mu, true)
}

func resultsOf(t *testing.T, d stm.Definition, c stmtest.Config) map[string]stmtest.Result {
	results, err := stmtest.Check(t.Context(), d, c)
	require.NoError(t, err)
	byName := map[string]stmtest.Result{}
	for _, r := range results {
		byName[r.Name] = r
	}
	return byName
}

func TestALegalOddityIsNoFailure(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []string{"adapter-rollback"}, checkSuite.sound(t, upgradingSTM(1), stmtest.Config{Scale: 0.02}))
	checkSuite.catches(t, upgradingSTM(0), "alone", 1, "its body ran 2 times.*LoneRestarts")
}

func TestWhatWasNotTestedIsSkipped(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		engine stm.Definition
		check  string
		reason string
	}{
		{engineNamed(t, "tl2"), "adapter-panic", "not an adapter"},
		{engineNamed(t, "coarse"), "many-losses", "no rival could abort"},
		{engineNamed(t, "anacrolix"), "rollback-panic", "the bridge does this"},
		{engineNamed(t, "anacrolix"), "zombie", "the bridge stops zombies"},
		{engineNamed(t, "anacrolix"), "adapter-refusal", "no Load or Store returned an error"},
		{tampered{}.over(t, "faulty-late-store"), "rollback-error", "the bridge does this"},
		{mutexSTM{}.definition(), "choice-reads", "does not implement stm.Retrier"},
	} {
		r := resultsOf(t, c.engine, stmtest.Config{Only: []string{c.check}})[c.check]
		assert.Equal(t, stmtest.Skipped, r.Verdict, r.String())
		assert.Contains(t, r.Detail, c.reason)
	}
	r := resultsOf(t, mutexSTM{}.definition(), stmtest.Config{Only: []string{"adapter-rollback"}})["adapter-rollback"]
	assert.Contains(t, r.Detail, "declares nothing")
}

func TestACallerCanSkipOrExpectACheck(t *testing.T) {
	t.Parallel()
	d := engineNamed(t, "faulty-no-validation")
	c := stmtest.Config{Only: []string{"write-skew", "lost-update", "fresh-transaction"}, Skip: []string{"Fresh-Transaction"}, Expect: []string{"write-skew", "lost-update"}}
	results := resultsOf(t, d, c)
	assert.Equal(t, "expected", results["write-skew"].Label())
	assert.Contains(t, results["write-skew"].Detail, "the history breaks")
	assert.Equal(t, "pass", results["lost-update"].Label())
	assert.Contains(t, results["lost-update"].Detail, "expected to fail")
	assert.Equal(t, "skipped", results["fresh-transaction"].Label())

	tr := &transcript{TB: t}
	c.Test(tr, d)
	assert.Empty(t, tr.errors)
	c.Expect = nil
	c.Test(tr, d)
	assert.Len(t, tr.errors, 1)

	d.KnownFaults = []string{"write-skew", "growth"}
	assert.Equal(t, "expected", resultsOf(t, d, c)["write-skew"].Label())
	d.KnownFaults = []string{"skew"}
	_, err := stmtest.Check(t.Context(), d, c)
	assert.ErrorContains(t, err, `KnownFaults has "skew"`)
}
