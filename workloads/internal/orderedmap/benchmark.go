// Package orderedmap registers the benchmark map: an ordered map under its own mix of lookups, updates and range
// queries, or under one of YCSB's core workloads. twinMap describes the data of the first, and how a range query is
// checked.
//
// The outcome of the benchmark's own mix is updates and ranges, and overwrites if the mix has any. Under YCSB it is
// overwrites, inserts and scans. Each counts what has committed.
//
// # Differences from YCSB
//
//   - The map is loaded with 100,000 records by default. YCSB's workload files load 1,000.
//   - Keys are 31-bit integers, evenly spaced in the order of the records' numbers. YCSB's keys are strings, made
//     from a hash of the record's number.
//   - An insert takes a random free key. YCSB hashes a shared counter.
//   - A scan starts at a loaded record. In YCSB it may also start at an inserted record.
//   - A read-modify-write is one transaction with one search. In YCSB it is a read and then an update, each with
//     its own search.
//   - An update writes the record's checksum and its count of writes, as well as the field.
//   - A transaction makes per-tx requests of one kind, and by default one request, as in YCSB.
//   - Operations are shuffled in decks of about 100, so their shares are exact. YCSB draws each operation by itself.
//   - Workload D, which reads the latest inserts, is not offered.
package orderedmap

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

func init() {
	workloads.Register(workloads.Definition{
		Name:       "map",
		Summary:    "an ordered map with skewed keys, range queries and threads that only update, or YCSB's workloads",
		ReadShare:  true,
		Parameters: declare,
	})
}

const (
	mostKeys      = 10_000_000
	mostPerTx     = 10_000
	steepestZipf  = 10
	largestRecord = 1 << 16
	// mostLoadedBytes limits the size of all the records that are built. mostTxBytes limits the size of the records
	// that one transaction may copy.
	mostLoadedBytes = 4_000_000_000
	mostTxBytes     = 100_000_000

	// wordSize is the record size if overwrites need a record and no size is given.
	wordSize = 8
	// deepest is the most nodes on a way down a red-black tree of mostKeys. A search of a skip list reads about as many links.
	deepest = 48
)

type parameters struct {
	// ycsb is empty for the benchmark's own mix.
	ycsb, structure                                string
	keys, perTx, rangeLength, updaters, recordSize int
	zipf, rangePercent, overwritePercent           float64
}

// notWithYCSB names the parameters that a YCSB workload decides for itself.
var notWithYCSB = []string{"zipf", "range-percent", "range-length", "updaters", "overwrite-percent"}

func declare(flags *flag.FlagSet) workloads.Planner {
	p := new(parameters)
	flags.IntVar(&p.keys, "keys", 100_000, "how many keys the map holds, up to ten million")
	flags.Float64Var(&p.zipf, "zipf", 0, "the exponent of the keys' Zipf distribution: 0 is uniform, and 0.99 is the usual skew")
	flags.IntVar(&p.perTx, "per-tx", 1, "how many lookups, or updates, a transaction makes")
	flags.Float64Var(&p.rangePercent, "range-percent", 1, "the share of read-only transactions that are range queries")
	flags.IntVar(&p.rangeLength, "range-length", 1000, "how many keys a range query finds, if the map has that many")
	flags.IntVar(&p.updaters, "updaters", 0, "how many of the threads only update, in the background")
	flags.StringVar(&p.ycsb, "ycsb", "", "a YCSB workload, with its own mix and distribution: a, b, c, e or f")
	flags.StringVar(&p.structure, "index", defaultIndex, "the data structure: rbtree, skiplist or btree")
	flags.Float64Var(&p.overwritePercent, "overwrite-percent", 0, "the share of updates that overwrite a field of a record, and change no key")
	flags.IntVar(&p.recordSize, "record-size", 0, "the bytes in each key's record, up to 65536; the default is 8 with overwrites, and 1000 with ycsb")
	return func(s workloads.Settings) (workloads.Plan, error) {
		if err := p.settle(flags); err != nil {
			return workloads.Plan{}, err
		}
		if err := p.check(); err != nil {
			return workloads.Plan{}, err
		}
		return p.plan(s), nil
	}
}

// settle normalizes the spelling of index and ycsb, and fills in or withdraws the defaults that depend on other parameters.
func (p *parameters) settle(flags *flag.FlagSet) error {
	given := map[string]bool{}
	flags.Visit(func(f *flag.Flag) { given[f.Name] = true })
	if !given["record-size"] {
		p.recordSize = p.defaultRecordSize()
	}
	if err := choose("index", &p.structure, indexes); err != nil || !given["ycsb"] {
		return err
	}
	if err := choose("ycsb", &p.ycsb, ycsbMixes); err != nil {
		return err
	}
	for _, name := range notWithYCSB {
		if given[name] {
			return fmt.Errorf("%s %w to ycsb=%s, which has its own mix and distribution", name, stm.ErrNotApplicable, p.ycsb)
		}
		param.Withdraw(flags, name)
	}
	return nil
}

// choose puts the parameter's value in the spelling of one of the choices.
func choose[T any](name string, value *string, choices map[string]T) error {
	spelt, err := param.OneOf(slices.Sorted(maps.Keys(choices))...)(*value)
	if err != nil {
		return fmt.Errorf("%s cannot be %q: %w", name, *value, err)
	}
	*value = spelt
	return nil
}

func (p *parameters) defaultRecordSize() int {
	switch {
	case p.ycsb != "":
		return ycsbRecordSize
	case p.overwritePercent > 0:
		return wordSize
	}
	return 0
}

func (p *parameters) check() error {
	if p.recordSize == 0 && p.defaultRecordSize() > 0 {
		return errors.New("record-size cannot be 0 with ycsb or overwrite-percent, which need records")
	}
	return cmp.Or(
		param.InRange("keys", p.keys, 1, mostKeys), param.InRange("zipf", p.zipf, 0, steepestZipf), param.InRange("per-tx", p.perTx, 1, mostPerTx),
		param.InRange("range-percent", p.rangePercent, 0, 100), param.InRange("range-length", p.rangeLength, 1, mostKeys),
		param.InRange("updaters", p.updaters, 0, workloads.MaxThreads-1),
		param.InRange("overwrite-percent", p.overwritePercent, 0, 100), param.InRange("record-size", p.recordSize, 0, largestRecord),
		param.InRange("keys times record-size", int64(p.keys)*int64(p.recordSize), 0, mostLoadedBytes),
		param.InRange("per-tx times record-size", int64(p.perTx)*int64(p.recordSize), 0, mostTxBytes))
}

func (p *parameters) plan(s workloads.Settings) workloads.Plan {
	plan := workloads.Plan{
		Brief: true, Variant: p.variant(),
		Calibrated: []map[string]string{nil, {"index": "skiplist"}, {"index": "btree"}, {"ycsb": "a"}, {"ycsb": "e"}, {"ycsb": "f"}},
	}
	// To estimate the accesses, a search counts as all the nodes that an update may touch, and a record counts as its cache lines.
	search, lines := 8*deepest, (p.recordSize+63)/64
	if p.ycsb != "" {
		plan.Operations, plan.Accesses, plan.OwnMix = ycsbOperations(p.ycsb), p.perTx*(search+longestScan*(1+lines)), true
		plan.Build = func(_ context.Context, mem *stm.Memory) (workloads.Instance, error) { return newYCSBMap(mem, *p), nil }
	} else {
		plan.Operations, plan.Accesses = p.twinOperations(s.ReadPercent), min(p.rangeLength, p.keys)*(1+lines)+p.perTx*(search+lines)
		plan.Build = func(_ context.Context, mem *stm.Memory) (workloads.Instance, error) { return newTwinMap(mem, *p), nil }
	}
	return plan
}

// variant names the parameters that decide the work for each access, by which the simulator's model looks that work up.
func (p *parameters) variant() string {
	var words []string
	if p.structure != defaultIndex {
		words = append(words, p.structure)
	}
	if p.ycsb != "" { // workloads b and c have no operation that a lacks
		words = append(words, "ycsb="+strings.NewReplacer("b", "a", "c", "a").Replace(p.ycsb))
	}
	if p.recordSize > 0 {
		words = append(words, fmt.Sprint("record-size=", p.recordSize))
	}
	return strings.Join(words, ",")
}
