package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"runtime"
	"runtime/pprof"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/outfile"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// profileFlags take pprof profiles of the measured interval.
type profileFlags struct{ cpu, heap pprofFile }

// A pprofFile is kept in memory until the run is over, so that a run which measures
// nothing leaves an earlier profile in place.
type pprofFile struct {
	path string
	data bytes.Buffer
	err  error
}

func addProfileFlags(flags *pflag.FlagSet) *profileFlags {
	p := new(profileFlags)
	flags.Var(pathValue(&p.cpu.path), "cpuprofile", "write a CPU profile of the measured interval")
	flags.Var(pathValue(&p.heap.path), "memprofile", "write a heap profile from the end of the measured interval")
	return p
}

// attach checks that the files can be written with nothing lost, and hooks the profiles into c.
func (p *profileFlags) attach(c *workloads.Config, con console) error {
	if p.cpu.path != "" && p.heap.path != "" && outfile.Same(p.cpu.path, p.heap.path) {
		return usagef("--cpuprofile and --memprofile name the same file")
	}
	if err := cmp.Or(p.cpu.check(con), p.heap.check(con)); err != nil {
		return usagef("cannot write a profile: %w", err)
	}
	c.OnStart = func() {
		p.cpu.data.Reset() // only the last iteration is reported
		p.heap.data.Reset()
		if p.cpu.path != "" {
			p.cpu.err = pprof.StartCPUProfile(&p.cpu.data)
		}
	}
	c.OnStop = func() {
		if p.cpu.path != "" && p.cpu.err == nil {
			pprof.StopCPUProfile()
		}
		if p.heap.path != "" {
			runtime.GC() // the profile is as of the last collection
			p.heap.err = pprof.WriteHeapProfile(&p.heap.data)
		}
	}
	return nil
}

func (p *profileFlags) save() error {
	if err := cmp.Or(p.cpu.save(), p.heap.save()); err != nil {
		return fmt.Errorf("writing a profile: %w", err)
	}
	return nil
}

func (f *pprofFile) check(con console) error {
	switch {
	case f.path == "":
		return nil
	case con.printsTo(f.path):
		return fmt.Errorf("%s is where the run's results go", f.path)
	}
	return outfile.Check(f.path)
}

func (f *pprofFile) save() error {
	if f.err != nil || f.data.Len() == 0 {
		return f.err
	}
	return outfile.Write(f.path, f.data.Bytes())
}
