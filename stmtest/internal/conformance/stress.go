package conformance

import (
	"fmt"
	"math/rand/v2"
	"runtime"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// Stress checks do a fixed amount of work. Their goroutines yield inside transactions, so that the
// transactions overlap however few processors the process gets.
const workers = 4

func stress(t *probe.T, each int, transact func(worker, n int, random *rand.Rand)) {
	t.Parallel(workers, func(worker int) {
		random := rand.New(rand.NewPCG(uint64(t.Seed), uint64(worker)))
		for n := range each {
			transact(worker, n, random)
		}
	})
}

func bank(t *probe.T) string {
	each, mem, accounts := t.Scaled(5000, 100), t.Open(), make(probe.Ints, 16)
	t.Doing("%d goroutines on %d accounts that sum to 0", workers, len(accounts))
	var (
		ledgers [workers][16]int64
		yield   probe.Yielder
	)
	stress(t, each, func(worker, n int, random *rand.Rand) {
		if n%8 == 0 {
			var total int64
			mem.Commit(probe.Mode(n%16 == 0), func(tx *stm.Tx) {
				total = probe.Sum(tx, accounts[:8])
				yield.Sometimes(4)
				if total += probe.Sum(tx, accounts[8:]); total != 0 && !t.Traits.Isolation.AllowsZombies() {
					t.Failf("an audit's body saw a total of %d, though the engine declares %s", total, t.Traits.Isolation)
				}
			})
			if total != 0 {
				t.Failf("an audit committed with a total of %d", total)
			}
			return
		}
		from, to, amount := random.IntN(len(accounts)), random.IntN(len(accounts)), 1+random.Int64N(100)
		mem.Commit(probe.Update, func(tx *stm.Tx) {
			accounts[from].Set(tx, accounts[from].Get(tx)-amount)
			yield.Sometimes(16)
			*accounts[to].Edit(tx) += amount
		})
		ledgers[worker][from] -= amount
		ledgers[worker][to] += amount
	})
	mem.Expect(accounts, func(i int) (balance int64) {
		for _, ledger := range ledgers {
			balance += ledger[i]
		}
		return balance
	})
	return probe.Count(workers*each) + " transfers and audits" + yield.Remark()
}

// wideCommit checks that a commit of many writes appears all at once. No program can pause an adapted STM
// inside a commit unless it calls its points, so this check makes the commits long instead.
func wideCommit(t *probe.T) string {
	commits, mem, vars := t.Scaled(400, 20), t.Open(), make(probe.Ints, 256)
	t.Doing("two writers each set all of %d Vars to one value, while readers compare two", len(vars))
	written := t.Go(func() {
		t.Parallel(2, func(writer int) {
			for n := range commits {
				mem.Commit(probe.Update, func(tx *stm.Tx) {
					for i := range vars {
						vars[i].Set(tx, int64(2*n+writer))
					}
				})
			}
		})
	})
	t.Parallel(2, func(reader int) {
		for n := 0; !probe.Closed(written, 0); n++ {
			i, j := rand.IntN(len(vars)), rand.IntN(len(vars))
			var a, b int64
			// Not through mem: the readers' progress must not hide the writers' hang.
			t.Must(mem.ReadOnly(t.Ctx, func(tx *stm.Tx) error { a, b = vars[i].Get(tx), vars[j].Get(tx); return nil }))
			if a != b {
				t.Failf("a reader committed with %d from Var %d and %d from Var %d, so it saw part of a commit", a, i, b, j)
			}
			if n%32 == 0 {
				runtime.Gosched()
			}
		}
	})
	mem.Expect(vars, probe.All(mem.Values(vars)[0]))
	return fmt.Sprintf("%s commits of %d writes", probe.Count(2*commits), len(vars))
}
