package paper

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/stmbench7-go/stmbench7/cmd/internal/outfile"
	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// The files that a run ends with, in its folder.
const (
	PageFile    = "report.html"
	SummaryFile = "summary.md"
	figureDir   = "figures"
)

// A folder's report has its latest measured study and its latest simulated one. A
// manifest is what the one needs in order to judge the other again.
type manifest struct {
	Options      Options      `json:"options"`
	Env          record.Env   `json:"env"`
	Command      string       `json:"command"`
	Measurements Measurements `json:"measurements"`
}

func (r *Run) manifestPath(simulated bool) string {
	return filepath.Join(r.dir, kindOf(simulated)+".json")
}

// counterpart returns the folder's study of the other kind, or nil.
func (r *Run) counterpart() (*Result, error) {
	text, err := os.ReadFile(r.manifestPath(!r.simulated()))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var m manifest
	if err = cmp.Or(err, json.Unmarshal(text, &m)); err != nil {
		return nil, err
	}
	s := New(m.Options, m.Env)
	if s.simulated() == r.simulated() || s.Count < 1 || s.Count > sweep.MaxCount {
		return nil, errors.New("its options are not those of such a study")
	}
	read := func(name string) (f record.File) {
		if name != "" && err == nil {
			f, err = record.ReadFile(filepath.Join(r.dir, filepath.Base(name)))
		}
		return f
	}
	m.Measurements.Trials, m.Measurements.FaultTrials = read(m.Measurements.TrialsFile).Records, read(m.Measurements.FaultsFile).Records
	if err != nil {
		return nil, err
	}
	result := s.Judge(m.Measurements)
	result.command = m.Command
	return result, nil
}

// Save writes the page, the summary and the figures, and sets the folder's other study beside the result.
func (r *Run) Save(ctx context.Context, result *Result, command string) (err error) {
	result.command = command
	if result.beside, err = r.counterpart(); err != nil {
		r.Note(fmt.Sprintf("the study in %s is left out of the report: %v", r.manifestPath(!r.simulated()), err))
	}
	d := result.document()
	var page, summary bytes.Buffer
	saved, err := json.MarshalIndent(manifest{r.Options, r.env, command, result.lab.Measurements}, "", " ")
	if err := cmp.Or(err, d.SaveFigures(ctx, filepath.Join(r.dir, figureDir)), d.WriteHTML(ctx, &page), d.WriteMarkdown(&summary, figureDir)); err != nil {
		return err
	}
	return cmp.Or(outfile.Write(r.manifestPath(r.simulated()), saved),
		outfile.Write(filepath.Join(r.dir, PageFile), page.Bytes()), outfile.Write(filepath.Join(r.dir, SummaryFile), summary.Bytes()))
}
