// Package all registers the benchmarks bank, lee and map, and STAMP's programs. They stand outside package
// workloads, and use only the interface that a user's own benchmark has.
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
