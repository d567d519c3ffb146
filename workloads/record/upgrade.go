package record

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/all" // an older record lacks its engine's kind, which upgrade looks up
)

// UnmarshalJSON decodes a record of this schema or of any earlier one.
func (r *Record) UnmarshalJSON(text []byte) error {
	type plain Record
	if err := json.Unmarshal(text, (*plain)(r)); err != nil || r.Schema != 1 {
		return err
	}
	return r.upgrade(text)
}

// upgrade completes a record that was decoded from a text of schema 1. No other code knows of that schema.
// It moves settings into the maps of parameters, and gives each parameter that a benchmark has gained since then
// the value that the old run had in effect.
func (r *Record) upgrade(text []byte) error {
	var old struct {
		Config struct {
			CM           string `json:"cm"`
			Wait         string `json:"wait"`
			Validation   string `json:"validation"`
			Size         string `json:"size"`
			Structure    string `json:"structure"`
			Keys         int    `json:"keys"`
			NoTraversals bool   `json:"no_traversals"`
			NoSMs        bool   `json:"no_sms"`
		} `json:"config"`
		Sweep struct {
			Build string `json:"build"`
		} `json:"sweep"`
	}
	if err := json.Unmarshal(text, &old); err != nil {
		return err
	}
	c, was := &r.Config, old.Config
	r.Schema, c.Benchmark, r.Env.Build = Schema, cmp.Or(c.Benchmark, "oo7"), cmp.Or(old.Sweep.Build, r.Env.Build)

	for name, value := range map[string]string{"cm": was.CM, "wait": was.Wait, "validation": was.Validation} {
		if value != "" {
			c.STMParams = param.With(c.STMParams, name, value)
		}
	}
	moved := map[string]string{"size": was.Size, "structure": was.Structure}
	if was.Keys != 0 {
		moved["keys"] = strconv.Itoa(was.Keys)
	}
	if slices.Contains([]Benchmark{"list", "hash", "rbtree"}, c.Benchmark) {
		moved["updates"] = "split"
	}
	if c.Benchmark == "map" {
		moved["index"], moved["overwrite-percent"], moved["record-size"] = "rbtree", "0", "0"
	}
	for name, off := range map[string]bool{"traversals": was.NoTraversals, "sms": was.NoSMs} {
		if off {
			moved[name] = "off"
		} else if c.Benchmark == "oo7" {
			moved[name] = "on"
		}
	}
	for name, value := range moved {
		if value != "" {
			c.Params = param.With(c.Params, name, value)
		}
	}

	if r.Simulation != nil {
		r.Simulation.EqualTerms = c.Model == "uniform"
	}
	if r.EngineKind == "" {
		if mem, err := stm.Open(c.STM); err == nil {
			r.EngineKind = KindOf(mem.Traits())
		}
	}
	factor, skewed := r.skew()
	if r.Skewed = skewed; skewed && !math.IsInf(factor, 0) {
		r.Skew = factor
	}
	return nil
}
