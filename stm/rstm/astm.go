package rstm

// ASTM (Marathe, Scherer and Scott, 2005) is the same protocol with invisible reads, in
// which each thread chooses between eager and lazy acquire before each attempt. The two
// kinds run side by side, since a lazy writer is a reader until it commits.
//
// Lazy acquire pays when a transaction writes little of what it opens: it then shuts others out only
// briefly, and its write set is cheap to search. So each thread keeps an average of the share of its
// opens that were writes, in which the latest committed updater weighs half. The thread acquires lazily
// while that average is under a quarter.
//
// Only the paper's opening could be consulted, and none of its code. So this rule for switching is not
// confirmed, nor is it known whether the original switches at all without early release. The known
// differences from the original are:
//
//   - The original validates at every open, which is the validation mode "incremental" here.
//   - There is no early release.
//   - A committer removes its own locators, where the original leaves that to the next reader.

const (
	// lazyBelow is the share of writes under which a thread acquires lazily.
	lazyBelow = whole / 4
	whole     = 1 << 16
)

type adaptive struct {
	*invisible
	// share is the average share of writes, in units of 1/whole. It starts at lazyBelow, so a new
	// thread is eager.
	share int64
}

func (x *adaptive) Begin(readOnly bool) {
	x.lazy = x.share < lazyBelow
	x.invisible.Begin(readOnly)
}

func (x *adaptive) Commit() {
	writes, opens := int64(len(x.writes.Entries)), int64(len(x.reads.Entries))
	if !x.lazy { // a lazy writer has read all that it writes
		opens += writes
	}
	x.invisible.Commit()
	if writes > 0 {
		x.share = (x.share + whole*writes/max(opens, writes)) / 2
	}
}
