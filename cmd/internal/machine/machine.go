// Package machine says when two records come from like machines and builds. Only then does a sweep
// resume a file, or a report pool its trials.
package machine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Key is equal for like machines that ran the same build. It leaves out the host's name
// and the kernel's patch level, since a batch system puts a job on any of its like nodes.
type Key struct {
	Env record.Env
	Simulation
}

// A Simulation is the virtual machine behind some records, or zero if they were measured.
type Simulation struct {
	Cores         int
	Model, Digest string
}

// Simulated reports whether there is a virtual machine.
func (s Simulation) Simulated() bool { return s != Simulation{} }

// ShortModel is the model's name with its parameters, and without a file's folder.
func (s Simulation) ShortModel() string { return s.Model[strings.LastIndexAny(s.Model, `/\`)+1:] }

// Of returns the key of the machine that made r.
func Of(r *record.Record) Key {
	k := Key{Env: r.Env}
	k.Env.Host, k.Env.Kernel = "", kernelSeries(r.Env.OS, r.Env.Kernel)
	// Like nodes reserve a little more or less, and so does one from boot to boot. Take the nearest power of two.
	if n := k.Env.MemoryBytes; n > 0 {
		k.Env.MemoryBytes = 1 << min(int(math.Round(math.Log2(float64(n)))), 62)
	}
	if r.Heap != nil {
		k.Env.GOMEMLIMIT = 0 // the cell sets it
	}
	if c := &r.Config; r.Simulated() { // the host has no say in its figures
		k.Simulation = Simulation{c.SimulatedCores, c.Model, c.ModelDigest}
		k.Env = record.Env{Version: k.Env.Version, Build: k.Env.Build, Cores: k.Cores, GOMAXPROCS: k.Cores}
	}
	return k
}

// AnyBuild is equal for like machines, whichever build they ran. It leaves out the topology, which not every build records.
func (k Key) AnyBuild() Key {
	k.Env.Version, k.Env.Build, k.Env.Topology = "", "", record.Topology{}
	return k
}

// TraitNames are columns of a CSV file, so their order is fixed.
var TraitNames = []string{"cpu", "cores", "memory", "os", "arch", "kernel", "go", "gomaxprocs", "gogc", "gomemlimit", "race", "version", "build", "cpu_quota",
	"simulated_cores", "model", "model_digest", "sockets", "core_groups", "physical_cores"}

// Traits has a value for each of [TraitNames].
func (k Key) Traits() []string {
	e := k.Env
	if k.Simulated() {
		return append(make([]string, slices.Index(TraitNames, "version")), e.Version, e.Build, "", fmt.Sprint(k.Cores), k.Model, k.Digest, "", "", "")
	}
	memory := ""
	if e.MemoryBytes > 0 {
		memory = fmt.Sprintf("about %g GiB", float64(e.MemoryBytes)/(1<<30))
	}
	return []string{e.CPU, fmt.Sprint(e.Cores), memory, e.OS, e.Arch, e.Kernel, e.Go, fmt.Sprint(e.GOMAXPROCS),
		fmt.Sprint(e.GOGC), stats.UnlessZero(e.GOMEMLIMIT), fmt.Sprint(e.Race), e.Version, e.Build, stats.UnlessZero(e.CPUQuota), "", "", "",
		stats.UnlessZero(e.Topology.Sockets), stats.UnlessZero(e.Topology.Groups), stats.UnlessZero(e.Topology.Cores)}
}

// Against lists the traits that are not alike.
func (k Key) Against(other Key) []string { return Differences(TraitNames, k.Traits(), other.Traits()) }

// Differences lists the values that are not alike, each as "name a against b".
func Differences(names, a, b []string) (found []string) {
	for i, name := range names {
		if a[i] != b[i] {
			found = append(found, fmt.Sprintf("%s %s against %s", name, cmp.Or(a[i], "unset"), cmp.Or(b[i], "unset")))
		}
	}
	return found
}

// Cores is how many threads of a run in env can be on a processor all the time. Under
// a container's quota it need not be a whole number, and may be less than one.
func Cores(env record.Env) float64 {
	cores := float64(min(cmp.Or(env.Cores, env.GOMAXPROCS), cmp.Or(env.GOMAXPROCS, env.Cores)))
	if env.CPUQuota > 0 {
		return min(cores, env.CPUQuota)
	}
	return cores
}

// Describe gives a machine in one line, with its program if env has a version.
func Describe(e record.Env) string {
	gogc := fmt.Sprint(e.GOGC)
	if e.GOGC < 0 {
		gogc = "off"
	}
	parts := []string{cmp.Or(e.CPU, "unknown processor"), stats.Count(e.Cores, "core")}
	if t := e.Topology; t.Groups > 1 || t.Cores != t.HardwareThreads {
		parts[1] = DescribeTopology(t)
	}
	if e.CPUQuota > 0 {
		parts = append(parts, "CPU quota "+stats.Trimmed(e.CPUQuota))
	}
	if e.MemoryBytes > 0 {
		parts = append(parts, stats.Bytes(e.MemoryBytes))
	}
	parts = append(parts, strings.TrimSpace(e.OS+"/"+e.Arch+" "+e.Kernel), e.Go, fmt.Sprintf("GOMAXPROCS=%d", e.GOMAXPROCS), "GOGC="+gogc)
	if e.GOMEMLIMIT > 0 {
		parts = append(parts, fmt.Sprintf("GOMEMLIMIT=%d", e.GOMEMLIMIT))
	}
	if e.Race {
		parts = append(parts, "race detector on")
	}
	if e.Version != "" {
		parts = append(parts, "stmbench7 "+e.Version)
	}
	return strings.Join(parts, ", ")
}

// DescribeTopology counts the parts of a machine in words.
func DescribeTopology(t record.Topology) string {
	text := stats.Count(t.Cores, "core")
	if t.HardwareThreads != t.Cores {
		text = stats.Count(t.HardwareThreads, "hardware thread") + " on " + text
	}
	if t.Groups != t.Sockets {
		text += " in " + stats.Count(t.Groups, "group")
	}
	if t.Sockets > 0 {
		text += " on " + stats.Count(t.Sockets, "socket")
	}
	return text
}

// DescribeSimulation gives a simulated record's machine in one line.
func DescribeSimulation(r *record.Record) string {
	return stats.Count(r.Config.SimulatedCores, "virtual core") + ", " + DescribeModel(r)
}

// DescribeModel gives a simulated record's model in one line.
func DescribeModel(r *record.Record) string {
	var facts []string
	s := cmp.Or(r.Simulation, new(record.Simulation))
	if s.GroupCores > 0 {
		facts = append(facts, fmt.Sprintf("groups of %s with %s each", stats.Count(s.GroupCores, "core"), stats.Count(s.ThreadsPerCore, "hardware thread")),
			fmt.Sprintf("%g ns within a group and %g ns between", s.NearNS, s.FarNS))
	}
	if s.Machine != "" {
		facts = append(facts, "from "+s.Machine)
	}
	return strings.TrimSuffix(fmt.Sprintf("model %s (%s)", r.Config.Model, strings.Join(facts, "; ")), " ()")
}

// Heading begins the title of every table and figure of a simulated record's machine. It is empty for a measured one.
func Heading(r *record.Record) string {
	if !r.Simulated() {
		return ""
	}
	return "Simulated on " + virtualCores(r) + ". "
}

// virtualCores names those of a simulated record, as in "8 cores of two-sockets".
func virtualCores(r *record.Record) string {
	noun := "core"
	if s := r.Simulation; s != nil && s.Topology.Cores < s.Topology.HardwareThreads {
		noun = "hardware thread"
	}
	return stats.Count(r.Config.SimulatedCores, noun) + " of " + Of(r).ShortModel()
}
