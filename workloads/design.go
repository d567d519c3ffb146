package workloads

import (
	"context"
	"flag"
	"strings"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// originalSeed is the seed that gives the same structure as the Java original builds.
const originalSeed = 3

func declareDesign(flags *flag.FlagSet) Planner {
	c, traversals, sms := oo7.Config{Seed: originalSeed}, param.OnOff(true), param.OnOff(true)
	flags.StringVar((*string)(&c.Size), "size", string(oo7.Default), "tiny, small, default or large")
	flags.StringVar((*string)(&c.Rules), "structure", string(oo7.Steady), "steady keeps that size; classic wastes away, as the original does")
	flags.Var(&traversals, "traversals", "long traversals: on or off")
	flags.Var(&sms, "sms", "structure modifications: on or off")
	return func(s Settings) (_ Plan, err error) {
		if c.Size, err = oo7.ParseSize(string(c.Size)); err != nil {
			return Plan{}, err
		}
		if c.Rules, err = oo7.ParseRules(string(c.Rules)); err != nil {
			return Plan{}, err
		}
		weights := map[oo7.Category]float64{oo7.ShortTraversal: 40, oo7.ShortOperation: 45}
		if traversals {
			weights[oo7.LongTraversal] = 5
		}
		if sms {
			weights[oo7.StructureModification] = 10
		}
		d := c.Size.Dimensions()
		built := d.Census()
		var sizes []map[string]string
		for _, size := range oo7.Sizes() {
			sizes = append(sizes, map[string]string{"size": string(size)})
		}
		return Plan{
			Operations: designOperations(weights, s.ReadPercent), Batch: 8, LockName: oo7.LockName, Calibrated: sizes,
			Accesses: built.Atomics + built.Links*d.PartsPerComposite, // each part under each link
			Build: func(ctx context.Context, mem *stm.Memory) (Instance, error) {
				structure, err := oo7.Build(ctx, mem, c)
				return &design{structure: structure}, err
			},
		}, nil
	}
}

// designOperations splits each category's weight between its read-only and its update operations, evenly within each class.
func designOperations(weights map[oo7.Category]float64, readPercent int) (ops []Operation) {
	type class struct {
		category oo7.Category
		readOnly bool
	}
	members := map[class]float64{}
	for _, op := range oo7.Operations() {
		members[class{op.Category(), op.ReadOnly()}]++
	}
	for _, op := range oo7.Operations() {
		part := 100 - readPercent
		if op.ReadOnly() {
			part = readPercent
		}
		ops = append(ops, Operation{
			Name: op.String(), Category: op.Category().String(), ReadOnly: op.ReadOnly(), Summary: op.Summary(),
			Share: weights[op.Category()] * float64(part) / members[class{op.Category(), op.ReadOnly()}],
			Long:  op.Category() == oo7.LongTraversal,
		})
	}
	return ops
}

// A design is the OO7 structure as an Instance.
type design struct {
	structure *oo7.Structure
	counted   oo7.Census
}

func (d *design) NewClient() Client { return designClient{d.structure.NewWorker()} }

func (d *design) Check(ctx context.Context) (_ Outcome, err error) {
	if err := d.structure.Check(ctx); err != nil {
		return nil, err
	}
	d.counted, err = d.structure.Census(ctx)
	return nil, err
}

func (d *design) Census() (record.Census, int) {
	c := d.counted
	return record.Census{"composites": c.Composites, "atomics": c.Atomics, "bases": c.Bases, "complexes": c.Complexes, "links": c.Links}, c.Links
}

func (d *design) State(ctx context.Context) (string, error) {
	s, err := d.structure.State(ctx)
	return strings.Replace(s.String(), "# digest ", "digest=", 1), err
}

type designClient struct{ worker *oo7.Worker }

func (c designClient) Do(ctx context.Context, op int, seed int64, report *stm.Report) (Result, error) {
	result, err := c.worker.Do(ctx, oo7.Operation(op), seed, report)
	return Result(result), err
}

func (c designClient) Grown() int { return c.worker.LinksAdded() }
