package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// This project's own engines.
const mv, adaptive = "multiversion", "adaptive"

// A ratio is one configuration's throughput over that of the best of some others.
type ratio struct {
	measure string
	of      record.Config
	against []record.Config
}

// short is a timed run without long traversals.
func short(engine string, threads int, mix record.Workload) record.Config {
	return record.Config{
		STM: engine, Threads: threads, Workload: mix, Params: map[string]string{"traversals": "off"},
		Seed: 1, Warmup: 200 * time.Millisecond, Duration: 700 * time.Millisecond,
	}
}

// long is a run with long traversals. It fixes the work, because a short timed run
// would hold too few of them for luck to cancel out.
func long(engine string, threads int, mix record.Workload) record.Config {
	ops := map[record.Workload]int64{record.Read: 5000, record.ReadWrite: 2000, record.Write: 1500}
	return record.Config{STM: engine, Threads: threads, Workload: mix, Seed: 1, Ops: ops[mix]}
}

// throughputRatios set this project's engines against the locks on OO7, and STMs against the sequential run.
func throughputRatios() (all []ratio) {
	for _, engine := range []string{mv, adaptive} {
		for _, config := range []func(string, int, record.Workload) record.Config{short, long} {
			for _, mix := range record.Workloads() {
				c := config(engine, 2, mix)
				name := fmt.Sprintf("%s / best lock, 2 threads, %s, traversals %s", engine, mix, cmp.Or(c.Params["traversals"], "on"))
				all = append(all, ratio{name, c, []record.Config{config("coarse", 2, mix), config("medium", 2, mix), config("biased", 2, mix)}})
			}
		}
	}
	for _, engine := range []string{mv, "tl2"} {
		for _, mix := range []record.Workload{record.Read, record.Write} {
			all = append(all, ratio{fmt.Sprintf("%s / none, 1 thread, %s", engine, mix), short(engine, 1, mix), []record.Config{short("none", 1, mix)}})
		}
	}
	return append(all, ratio{"multiversion / anacrolix, 2 threads, read", short(mv, 2, record.Read), []record.Config{short("anacrolix", 2, record.Read)}})
}

// small is a timed run of a microbenchmark, with 80% lookups.
func small(engine string, threads int, benchmark record.Benchmark, updates string) record.Config {
	return record.Config{
		STM: engine, Threads: threads, Benchmark: benchmark, ReadPercent: new(80), Params: map[string]string{"updates": updates},
		Seed: 1, Warmup: 50 * time.Millisecond, Duration: 250 * time.Millisecond,
	}
}

// smallRatios set engines against tl2 on a hash table whose updates all write.
func smallRatios() (all []ratio) {
	flipping := func(engine string) record.Config { return small(engine, 2, workloads.Hash, "flip") }
	for _, engine := range []string{"coarse", "tinystm", "norec", "dctl", "2plsf", "rstm-eager-invisible", "rstm-eager-visible", mv, adaptive} {
		all = append(all, ratio{engine + " / tl2, hash with flips, 2 threads", flipping(engine), []record.Config{flipping("tl2")}})
	}
	return all
}

// pathRatios show what the inlining of reads gains each engine, on T1.
func pathRatios() (all []ratio) {
	t1 := func(engine, inline string) record.Config {
		return record.Config{STM: engine, STMParams: map[string]string{"inline": inline}, Only: []string{"T1"}, Seed: 1, Ops: 40}
	}
	for _, engine := range []string{"tl2", "2plsf", "rstm-eager-invisible", "rstm-eager-visible"} {
		all = append(all, ratio{engine + ", inline on / off", t1(engine, "on"), []record.Config{t1(engine, "off")}})
	}
	return all
}

// watchingRatios set runs that are replayed, explained or timed in full against plain ones, on tl2.
func watchingRatios() (all []ratio) {
	for _, plain := range []record.Config{short("tl2", 2, record.ReadWrite), small("tl2", 1, workloads.Hash, "split")} {
		plain.NoReplay = true
		add := func(flag string, change func(*record.Config)) {
			watched := plain
			change(&watched)
			all = append(all, ratio{fmt.Sprintf("%s / plain, %s", flag, cmp.Or(plain.Benchmark, workloads.OO7)), watched, []record.Config{plain}})
		}
		add("--seq-replay", func(c *record.Config) { c.SeqReplay, c.NoReplay = true, false })
		add("--explain", func(c *record.Config) { c.Explain = true })
		if plain.Benchmark == workloads.Hash { // OO7's operations are all timed anyway
			add("--ttc-histograms", func(c *record.Config) { c.Histograms = true })
		}
	}
	return all
}
