package stm

import (
	"fmt"
	"slices"
)

// Open returns a new Memory on the named engine. A Memory needs no closing.
func Open(engine string, opts ...Option) (*Memory, error) {
	d, err := Lookup(engine)
	if err != nil {
		return nil, err
	}
	return d.Open(opts...)
}

// Open returns a new Memory on the engine, which need not be registered.
func (d Definition) Open(opts ...Option) (*Memory, error) { return d.Opener(opts...)() }

// Opener returns a function that does what [Definition.Open] does, for a caller that opens many
// Memories. Opener checks the options and fills in their defaults only once.
func (d Definition) Opener(opts ...Option) func() (*Memory, error) {
	var settings Settings
	o := optionsOf(opts)
	d, err := d.withNew()
	if err == nil {
		settings, err = d.settle(o)
	}
	return func() (*Memory, error) {
		if err != nil {
			return nil, err
		}
		return d.open(o, settings)
	}
}

func (d Definition) open(o options, settings Settings) (*Memory, error) {
	m := &Memory{
		id: newMemoryID(), settings: settings, engine: d.New(settings),
		checks: o.checks, collisions: o.collisions, observers: o.observers, threadID: o.threadID, yield: o.yield,
	}
	var err error
	if m.traits, err = m.engine.Traits().complete(); err != nil {
		return nil, fmt.Errorf("engine %s: %w", d.Name, err)
	}
	m.zombies = m.traits.Isolation.AllowsZombies()
	m.recycles = recycling && !o.checks && o.threadID == nil && (!m.traits.WritesInPlace || m.traits.UndoLog)
	m.provenance = o.provenance && !m.traits.NoRollback // a lock baseline has no conflicts over cells
	if o.threadID == nil {
		m.threads.latest = newThreadsByGoroutine()
	}
	if o.checks {
		m.observers = append(slices.Clip(m.observers), newChecker)
	}
	if settings.Manager.New != nil {
		m.manager = settings.Manager.New()
	}

	m.threads.activate(m, 1)
	first := m.threads.list()[0]
	if _, ok := first.engine.(Stamper); o.stamps && !ok {
		return nil, fmt.Errorf("serialization order %w to engine %s, which has no stamps", ErrNotApplicable, d.Name)
	}
	if m.zombies && first.validator == nil {
		return nil, fmt.Errorf("engine %s is not opaque, so its transactions must implement stm.Validator", d.Name)
	}
	return m, nil
}
