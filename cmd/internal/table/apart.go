package table

import (
	"math"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// This file has a benchmark's own figures: the categories that it reports apart, and its outcome.

// An apart is what a cell's trials say of a category that is reported apart.
type apart struct {
	Background  bool
	MaxAttempts int
	// Longest is in seconds, and counts those that never finished too.
	Longest float64
}

func (c *Cell) addOwnFigures(r *record.Record) {
	for _, s := range r.Categories {
		if !s.Apart {
			continue
		}
		if c.Apart == nil {
			c.Apart = map[string]*apart{}
		}
		if c.Apart[s.Name] == nil {
			c.Apart[s.Name] = &apart{Background: s.Background}
		}
		a := c.Apart[s.Name]
		a.MaxAttempts = max(a.MaxAttempts, s.MaxAttempts)
		a.Longest = max(a.Longest, float64(max(s.MaxNS, s.UnfinishedAgeNS))/1e9)
	}
	for name, number := range r.Outcome {
		if c.Outcomes == nil {
			c.Outcomes = map[string][]float64{}
		}
		value, err := number.Float64()
		if err != nil {
			value = math.NaN()
		}
		c.Outcomes[name] = append(c.Outcomes[name], value)
	}
}

// apartRate is NaN if the trial does not report the category apart. More is added to the count.
func (t Trial) apartRate(category string, more float64) float64 {
	succeeded, reported := t.apart[category]
	if !reported {
		return math.NaN()
	}
	return (succeeded + more) / t.Values[Elapsed]
}

// ApartRates returns each trial's rate, by category.
func (c *Cell) ApartRates() map[string][]float64 {
	rates := map[string][]float64{}
	for _, t := range c.Trials {
		for name := range t.apart {
			rates[name] = append(rates[name], t.apartRate(name, 0))
		}
	}
	return rates
}
