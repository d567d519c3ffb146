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

// profileFlags write files about the measured interval, for other tools to show.
type profileFlags struct{ cpu, heap, conflicts, timeline, drawing profileFile }

// A profileFile is kept in memory until the run is over, so that a run which measures
// nothing leaves an earlier profile in place.
type profileFile struct {
	flag, what, path string
	data             bytes.Buffer
	err              error
}

func addProfileFlags(flags *pflag.FlagSet) *profileFlags {
	p := new(profileFlags)
	p.cpu.declare(flags, "cpuprofile", "write a CPU profile of the measured interval, with each sample's operation as a label")
	p.heap.declare(flags, "memprofile", "write a heap profile from the end of the measured interval")
	p.conflicts.declare(flags, "conflictprofile", "write a pprof profile of the time that aborts wasted; implies --explain")
	p.timeline.declare(flags, "timeline", "write each thread's first attempts as trace-event JSON, for Perfetto; implies --explain")
	p.drawing.declare(flags, "svg", "draw the benchmark's result, such as lee's routed board")
	p.drawing.what = "the drawing"
	return p
}

func (f *profileFile) declare(flags *pflag.FlagSet, name, usage string) {
	f.flag, f.what = name, "a profile"
	flags.Var(pathValue(&f.path), name, usage)
}

// wanted returns the files whose flags were given.
func (p *profileFlags) wanted() (files []*profileFile) {
	for _, f := range []*profileFile{&p.cpu, &p.heap, &p.conflicts, &p.timeline, &p.drawing} {
		if f.path != "" {
			files = append(files, f)
		}
	}
	return files
}

func (p *profileFlags) files() (uses outfile.Uses) {
	for _, f := range p.wanted() {
		uses = append(uses, outfile.Output("--"+f.flag, f.path)...)
	}
	return uses
}

// attach hooks the profiles into o.
func (p *profileFlags) attach(o *workloads.Options) {
	o.ProfileLabels, o.OnConflictProfile, o.OnTimeline = p.cpu.path != "", p.conflicts.receiver(), p.timeline.receiver()
	o.OnDrawing = p.drawing.receiver()
	o.OnStart = func() {
		p.cpu.data.Reset() // only the last iteration is reported
		p.heap.data.Reset()
		if p.cpu.path != "" {
			p.cpu.err = pprof.StartCPUProfile(&p.cpu.data)
		}
	}
	o.OnStop = func() {
		if p.cpu.path != "" && p.cpu.err == nil {
			pprof.StopCPUProfile()
		}
		if p.heap.path != "" {
			runtime.GC() // the profile is as of the last collection
			p.heap.err = pprof.WriteHeapProfile(&p.heap.data)
		}
	}
}

// receiver is nil if the file is not wanted.
func (f *profileFile) receiver() func([]byte) {
	if f.path == "" {
		return nil
	}
	return func(content []byte) { f.data.Write(content) }
}

// save writes all that it can, and tells of each file that the run left nothing for.
func (p *profileFlags) save(con console) (failure error) {
	for _, f := range p.wanted() {
		switch {
		case f.err != nil:
		case f.data.Len() == 0:
			fmt.Fprintf(con.err, "--%s: the run gave nothing to write to %s\n", f.flag, printable(f.path))
		default:
			f.err = outfile.Write(f.path, f.data.Bytes())
		}
		if f.err != nil {
			failure = cmp.Or(failure, fmt.Errorf("writing %s: %w", f.what, f.err))
		}
	}
	return failure
}
