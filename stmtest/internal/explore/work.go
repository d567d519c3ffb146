package explore

// Work is what limits a search, because it is the same on every machine and under any load. Its
// unit is a step. Whatever else takes time counts as the steps that would take about as long, so
// that the same work lasts about as long on any engine and program.
const (
	// scheduleWork is for opening a Memory, starting the goroutines and judging the history.
	scheduleWork = 200
	// adaptedWork replaces scheduleWork on an adapted STM, whose bridge also makes spare variables and
	// coroutines.
	adaptedWork = 1000
	// waitWork is for the real seconds that it takes to see that a goroutine is blocked, or a schedule hung.
	waitWork = 20_000_000
)
