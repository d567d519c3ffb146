// Package bank registers the benchmark bank. It is also the example of a benchmark in docs/stm.md.
package bank

import (
	"context"
	"flag"
	"fmt"
	"hash/crc32"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

func init() {
	workloads.Register(workloads.Definition{
		Name:       "bank",
		Summary:    "transfers between accounts, and audits of their total",
		ReadShare:  true,
		Parameters: declare,
	})
}

const audit, transfer = 0, 1

func declare(flags *flag.FlagSet) workloads.Planner {
	accounts := flags.Int("accounts", 1024, "how many accounts there are")
	return func(s workloads.Settings) (workloads.Plan, error) {
		if *accounts < 2 || *accounts > 1_000_000 {
			return workloads.Plan{}, fmt.Errorf("accounts must be from 2 to 1000000, not %d", *accounts)
		}
		return workloads.Plan{
			Operations: []workloads.Operation{
				audit:    {Name: "audit", Summary: "add up every account", ReadOnly: true, Share: float64(s.ReadPercent)},
				transfer: {Name: "transfer", Summary: "move money between two accounts", Share: float64(100 - s.ReadPercent)},
			},
			Accesses: *accounts,
			Brief:    true,
			Build: func(_ context.Context, mem *stm.Memory) (workloads.Instance, error) {
				return &bank{mem: mem, accounts: make([]stm.Var[account], *accounts)}, nil
			},
		}, nil
	}
}

// An account starts empty and may be overdrawn, so the balances always add up to 0.
type account struct{ balance, entries int64 }

// Class is the name that --explain gives to a Var of this type.
func (account) Class() string { return "account" }

type bank struct {
	mem      *stm.Memory
	accounts []stm.Var[account]
	tellers  []*teller
}

type teller struct {
	*bank
	transfers int64
	_         [128]byte // keeps two threads' counts off one cache line
}

func (b *bank) NewClient() workloads.Client {
	t := &teller{bank: b}
	b.tellers = append(b.tellers, t)
	return t
}

func (t *teller) Do(ctx context.Context, op int, seed int64, report *stm.Report) (workloads.Result, error) {
	if op == audit {
		sum, err := t.sum(ctx, report)
		return workloads.Result{Value: sum.entries}, err
	}
	n := int64(len(t.accounts))
	from, amount := seed%n, 1+seed>>40
	to := (from + 1 + seed/n%(n-1)) % n
	var left int64
	err := t.mem.Atomically(ctx, func(tx *stm.Tx) error {
		payer, payee := t.accounts[from].Edit(tx), t.accounts[to].Edit(tx)
		*payer = account{payer.balance - amount, payer.entries + 1}
		*payee = account{payee.balance + amount, payee.entries + 1}
		left = payer.balance
		return nil
	}, stm.Locks(0, stm.LockStructure), stm.Observe(report))
	if err == nil {
		t.transfers++
	}
	return workloads.Result{Value: left}, err
}

func (b *bank) sum(ctx context.Context, report *stm.Report) (sum account, err error) {
	err = b.mem.ReadOnly(ctx, func(tx *stm.Tx) error {
		sum = account{} // an earlier attempt may have been aborted halfway
		for i := range b.accounts {
			a := b.accounts[i].View(tx)
			sum = account{sum.balance + a.balance, sum.entries + a.entries}
		}
		return nil
	}, stm.Locks(stm.LockStructure, 0), stm.Observe(report))
	if err == nil && sum.balance != 0 {
		err = fmt.Errorf("%w: the balances add up to %d, not 0", workloads.ErrInvalid, sum.balance)
	}
	return sum, err
}

// Check also counts the entries, since losing a whole transfer leaves the total unchanged.
func (b *bank) Check(ctx context.Context) (workloads.Outcome, error) {
	var transfers int64
	for _, t := range b.tellers {
		transfers += t.transfers
	}
	sum, err := b.sum(ctx, nil)
	if err == nil && sum.entries != 2*transfers {
		err = fmt.Errorf("the accounts have %d entries after %d transfers", sum.entries, transfers)
	}
	return workloads.Outcome{"transfers": workloads.Number(transfers)}, err
}

func (b *bank) State(ctx context.Context) (string, error) {
	var text []byte
	err := b.mem.ReadOnly(ctx, func(tx *stm.Tx) error {
		text = nil
		for i := range b.accounts {
			text = fmt.Append(text, b.accounts[i].Get(tx))
		}
		return nil
	})
	return fmt.Sprintf("accounts=%08x", crc32.ChecksumIEEE(text)), err
}
