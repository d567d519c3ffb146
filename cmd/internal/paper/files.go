package paper

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/outfile"
	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
)

const lockFile, faultsName = ".lock", "faults"

func (r *Run) timedName() string {
	if r.simulated() {
		return "simulated"
	}
	return "trials"
}

// trialsFile names a results file after its plan, so that other options start another.
func trialsFile(name string, plan *sweep.Plan) string {
	cells, _ := json.Marshal(plan.Cells()) // a cell has nothing that JSON lacks
	return fmt.Sprintf("%s-%s.jsonl", name, digest(fmt.Sprint(string(cells), plan.Size().Repetitions)))
}

func (r *Run) scenariosFile() string { return fmt.Sprintf("crash-%g.json", r.scale()) }
func (r *Run) profileFile() string   { return fmt.Sprintf("profile-%s.json", r.Size) }

// Files returns all that measuring and saving the study read and write.
func (r *Run) Files() outfile.Uses {
	in := func(name string) string { return filepath.Join(r.dir, name) }
	uses := slices.Concat(outfile.Folder("-o", r.dir), outfile.Folder("the figures' folder", in(figureDir)), outfile.Updated("the folder's lock", in(lockFile)))
	if r.timed != nil {
		uses = append(uses, r.timed.Files(in(trialsFile(r.timedName(), r.timed)))...)
	}
	if r.faults != nil {
		uses = slices.Concat(uses, r.faults.Files(in(trialsFile(faultsName, r.faults))), outfile.Output("the crash scenarios", in(r.scenariosFile())))
	}
	if r.includes(sizeFinding) {
		uses = append(uses, outfile.Output("the profile", in(r.profileFile()))...)
	}

	// The figures have their names before anything is measured.
	blank := r.Judge(Measurements{})
	uses = append(uses, outfile.Input("the folder's other study", r.manifestPath(!r.simulated()))...)
	if blank.beside, _ = r.counterpart(); blank.beside != nil { // Save tells of one that cannot be read
		for _, name := range []string{blank.beside.lab.TrialsFile, blank.beside.lab.FaultsFile} {
			if name != "" {
				uses = append(uses, outfile.Input("the other study's results", in(filepath.Base(name)))...)
			}
		}
	}
	return slices.Concat(uses, outfile.Output("the study's options", r.manifestPath(r.simulated())),
		outfile.Output("the report", in(PageFile)), outfile.Output("the summary", in(SummaryFile)),
		outfile.Output("a figure", blank.document().FigureFiles(in(figureDir))...))
}
