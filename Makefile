GO ?= go
# Where the bench targets put their binaries and records.
OUT ?= bench-results

.PHONY: build test race lint cross explore crash mutants reference study scaling bench bench-throughput bench-small bench-paths bench-watching bench-points bench-parts

build:
	$(GO) build -o stmbench7 ./cmd/stmbench7

# "make lint" vets everything, so the tests need not analyse every dependency again for each kind of build.
# The slowest packages start first. Many of their tests wait for a timeout, so more packages run at once than there are cores.
TEST = $(GO) test -vet=off -p 4
PACKAGES = ./stmtest ./workloads ./cmd/cli ./stmtest/builtin ./oo7 ./...
test:
	$(TEST) $(PACKAGES)

# The race detector can find nothing in a test that runs one goroutine at a time. So the longest such
# tests are left to "make test": those of the explorer, of the simulator, of statistics, and of other builds.
SERIAL = ^Test(Explore(Exhausts|Covers|FindsNothing|FindsTheProtocol|HoldsTicToc)|OneConflictShows|ReductionKeeps)
SERIAL := $(SERIAL)|^Test(ASimulat(ion(Repeats|Has|Treats)|edRunCatches|edFailure)|SimulatedRivals|EveryManagerAndWaitPolicyRepeats|NoOperationIsTaken|CalibrationRecovers)
SERIAL := $(SERIAL)|^Test(ATimedRunFinishes|TheReplayChangesNo|ADryRunOfTheStudy)|^Test(OnlyTheManual|TheReadWriteMix)/./simulated|^TestScripts/(simulate|paper_size)
SERIAL := $(SERIAL)|^Test(TimedFindingsReach|NoiseAmongEquals|HowOftenTheGate|TooManyCells|OutsideModule|AHarmlessChange)
SERIAL := $(SERIAL)|^Test(VacationAndIntruder(GiveThe|FindAny|EndWhen)|EveryEngineFindsTheOriginals|ALostWriteInAnyPhase)
# Nor do all the seeded engines need it. The remaining ones take the kit through the same code.
SEEDED = ^Test(SizeFaultsPass|SeededFaultsCrash|EnginesOfEachIsolation|WaitersThatStay|LibraryWithoutAFlaw)
SEEDED := $(SEEDED)|^TestSeededFaultsFailConformance/(short-|learned-|late-ticket|kept-|branch-)
SEEDED := $(SEEDED)|^TestEveryBaseIsSound/sound-(engine|fallback|gate|journal|library|snapshots|tickets|tictoc)
race:
	GORACE="atexit_sleep_ms=0 $$GORACE" $(TEST) -race -skip '$(SERIAL)|$(SEEDED)' $(PACKAGES)

lint:
	@unformatted=$$($$($(GO) env GOROOT)/bin/gofmt -l .) || exit 1; \
	if [ -n "$$unformatted" ]; then echo "not formatted:"; echo "$$unformatted"; exit 1; fi
	$(GO) tool staticcheck ./...
	$(GO) vet ./...

# The other systems that the command must build for. Nothing is run, so nothing is optimized.
CROSS ?= ./...
SYSTEMS ?= darwin/arm64 windows/amd64 linux/386
cross:
	for target in $(SYSTEMS); do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} $(GO) build -gcflags='all=-N -l -dwarf=false' $(CROSS) || exit 1; \
	done

# Every schedule of the built-in programs, up to two preemptions, on every STM.
# The explorer's heap is tiny, so under the default GOGC the collector would run all the time.
explore:
	GOGC=1000 $(TEST) ./stmtest -run TestExploreExhaustsEveryEngine -exhaust

# Every crash scenario on every engine.
SCALE ?= 1
crash: build
	./stmbench7 crash --stm all --scale $(SCALE)

# One-line faults in the engines, each of which the kit must catch. MUTANTS=-help lists the flags.
mutants:
	$(GO) run ./cmd/internal/mutants $(MUTANTS)

# docs/reference.md, from the declarations of flags, parameters, metrics and record fields.
reference:
	$(TEST) ./cmd/cli -run TestTheReferenceIsUpToDate -reference

# The verdicts in docs/study.md, and its figures. The study resumes in its folder, and PAPER adds flags.
STUDY ?= study
study: build
	./stmbench7 paper -o $(STUDY) $(PAPER)
	./stmbench7 paper -o $(STUDY) --simulate 8 $(PAPER)
	cp $(STUDY)/figures/engines.svg $(STUDY)/figures/simulated-managers.svg docs/figures/

# The figure in the README.
scaling: build
	mkdir -p $(OUT) && rm -f $(OUT)/scaling.jsonl
	cd $(OUT) && $(CURDIR)/stmbench7 sweep --plan $(CURDIR)/docs/examples/scaling.toml
	cp $(OUT)/scaling.svg docs/figures/

# The tables of ratios in docs/performance.md. Run nothing else meanwhile.
bench: bench-throughput bench-small bench-paths bench-watching
.NOTPARALLEL:

bench-throughput bench-small bench-paths bench-watching: bench-%:
	mkdir -p $(OUT) && rm -f $(OUT)/$*.jsonl
	$(GO) run ./cmd/internal/ratios $* $(OUT)/$*.jsonl

# The cost of the scheduling points. It is smaller than most machines' drift, so
# builds without and with them run at the same time, sharing one core. That flags
# every trial as disturbed, though a pair suffers alike, so the flag is dropped.
PIN ?= taskset -c 0
bench-points:
	mkdir -p $(OUT) && rm -f $(OUT)/without.jsonl $(OUT)/with.jsonl
	$(GO) build -o $(OUT)/without -tags stmbench7_nopoints ./cmd/stmbench7
	$(GO) build -o $(OUT)/with ./cmd/stmbench7
	@for seed in $$(seq 15); do for stm in multiversion tl2 rstm-eager-visible; do \
		trial() { $(PIN) $(OUT)/$$1 run --stm $$stm -w rw --no-traversals --warmup 300ms -l 1 --seq-replay=false --seed $$seed --format json >>$(OUT)/$$1.jsonl; }; \
		trial without & trial with && wait $$! || exit 1; \
	done; done
	for build in without with; do sed 's/"disturbed":true,//' $(OUT)/$$build.jsonl >$(OUT)/$$build-paired.jsonl; done
	$(OUT)/with compare --threshold 99% $(OUT)/without-paired.jsonl $(OUT)/with-paired.jsonl

# Go benchmarks of the build, single operations, the harness, the bridge and the explorer.
bench-parts:
	$(GO) test ./oo7 -run '^$$' -bench 'Build/./^(none|multiversion|tl2)$$' -benchtime 3x
	$(GO) test ./oo7 -run '^$$' -bench 'Operation/^(none|multiversion)$$/^(T1|T2b|T3c|ST1|OP3|OP10|OP11)$$'
	$(GO) test ./workloads -run '^$$' -bench Harness -count 5
	$(GO) test ./stm/all -run '^$$' -bench Burst -benchtime 5x
	$(GO) test ./stm -run '^$$' -bench Bridge -count 5
	$(GO) test ./stmtest/internal/explore -run '^$$' -bench Schedules
