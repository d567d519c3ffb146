package main

import (
	"fmt"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// This project's own engines.
const mv, adaptive = "multiversion", "adaptive"

// A ratio is one configuration's throughput over that of the best of some others.
type ratio struct {
	measure string
	of      workloads.Config
	against []workloads.Config
}

// short is a timed run without long traversals.
func short(engine string, threads int, mix workloads.Workload) workloads.Config {
	return workloads.Config{
		STM: engine, Threads: threads, Workload: mix, NoTraversals: true,
		Seed: 1, Warmup: 200 * time.Millisecond, Duration: 700 * time.Millisecond,
	}
}

// long is a run with long traversals. It fixes the work, because a short timed run
// would hold too few of them for luck to cancel out.
func long(engine string, threads int, mix workloads.Workload) workloads.Config {
	ops := map[workloads.Workload]int64{workloads.Read: 5000, workloads.ReadWrite: 2000, workloads.Write: 1500}
	return workloads.Config{STM: engine, Threads: threads, Workload: mix, Seed: 1, Ops: ops[mix]}
}

func ratios() (all []ratio) {
	const read = workloads.Read
	add := func(of workloads.Config, against []workloads.Config, format string, args ...any) {
		all = append(all, ratio{fmt.Sprintf(format, args...), of, against})
	}
	one := func(c workloads.Config) []workloads.Config { return []workloads.Config{c} }

	for _, engine := range []string{mv, adaptive} {
		for _, config := range []func(string, int, workloads.Workload) workloads.Config{short, long} {
			for _, mix := range workloads.Workloads() {
				c := config(engine, 2, mix)
				locks := []workloads.Config{config("coarse", 2, mix), config("medium", 2, mix)}
				add(c, locks, "%s / better lock, 2 threads, %s, traversals %s", engine, mix, report.Traversals(&c))
			}
		}
		for _, mix := range []workloads.Workload{read, workloads.Write} {
			add(short(engine, 1, mix), one(short("none", 1, mix)), "%s / none, 1 thread, %s", engine, mix)
		}
	}
	for _, engine := range []string{"tl2", "tinystm", "swisstm"} {
		add(short(engine, 1, read), one(short("none", 1, read)), "%s / none, 1 thread, read", engine)
	}
	add(short(mv, 2, read), one(short(mv, 1, read)), "multiversion, 2 threads / 1 thread, read")
	add(short(mv, 2, read), one(short("anacrolix", 2, read)), "multiversion / anacrolix, 2 threads, read")

	only := func(name string, ops int64) workloads.Config {
		return workloads.Config{STM: "none", Only: []string{name}, Seed: 1, Ops: ops}
	}
	add(only("T1", 50), one(only("T3c", 10)), "T1 / T3c on none")

	for _, engine := range []string{"tl2", "tinystm", "swisstm", mv, "rstm-eager-visible", "rstm-eager-invisible", "rstm-lazy-visible", "rstm-lazy-invisible"} {
		many, two := short(engine, 24, read), short(engine, 2, read)
		many.CM, two.CM = "greedy", "greedy"
		add(many, one(two), "%s under greedy, 24 threads / 2 threads, read", engine)
	}
	return all
}

// explainingRatios set explained runs against plain ones, on 2 threads and the read-write mix.
func explainingRatios() (all []ratio) {
	add := func(plain workloads.Config, work string) {
		explained := plain
		explained.Explain = true
		all = append(all, ratio{plain.STM + ", " + work, explained, []workloads.Config{plain}})
	}
	for _, engine := range []string{"medium", mv, adaptive, "tl2", "tinystm", "rstm-eager-visible", "rstm-eager-invisible", "anacrolix"} {
		add(short(engine, 2, workloads.ReadWrite), "traversals off")
	}
	add(long(mv, 2, workloads.ReadWrite), "traversals on")
	for _, engine := range []string{"medium", mv} {
		for _, benchmark := range []workloads.Benchmark{workloads.List, workloads.RBTree, workloads.Hash} {
			c := short(engine, 2, workloads.ReadWrite)
			c.Benchmark, c.NoTraversals, c.Duration = benchmark, false, c.Warmup
			add(c, string(benchmark))
		}
	}
	return all
}

// replayRatios set runs that are logged for a replay against runs that are not, on 2 threads and the read-write mix.
func replayRatios() (all []ratio) {
	for _, benchmark := range []workloads.Benchmark{workloads.OO7, workloads.Hash} {
		for _, engine := range []string{"medium", mv, "tl2", "dctl"} {
			plain := short(engine, 2, workloads.ReadWrite)
			plain.Benchmark, plain.NoTraversals = benchmark, benchmark == workloads.OO7
			replayed := plain
			replayed.SeqReplay, plain.NoReplay = true, true
			all = append(all, ratio{engine + ", " + string(benchmark), replayed, []workloads.Config{plain}})
		}
	}
	return all
}
