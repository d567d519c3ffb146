// Package all registers the benchmarks that stand outside package workloads, as a user's own do: bank, lee, map and STAMP's.
package all

import (
	_ "github.com/stmbench7-go/stmbench7/workloads/internal/bank"
	_ "github.com/stmbench7-go/stmbench7/workloads/internal/lee"
	_ "github.com/stmbench7-go/stmbench7/workloads/internal/orderedmap"
	_ "github.com/stmbench7-go/stmbench7/workloads/internal/stamp/genome"
	_ "github.com/stmbench7-go/stmbench7/workloads/internal/stamp/intruder"
	_ "github.com/stmbench7-go/stmbench7/workloads/internal/stamp/kmeans"
	_ "github.com/stmbench7-go/stmbench7/workloads/internal/stamp/vacation"
)
