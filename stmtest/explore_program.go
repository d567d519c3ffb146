package stmtest

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/explore"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// A Program is a few goroutines that run a few transactions, for [Explore].
// It is either a script, which the kit judges, or Go code that
// judges itself. The zero Program is not valid.
type Program struct {
	name string
	// program is nil for the generated ones.
	program   explore.Program
	generated bool
}

// Name is what results call the program.
func (p Program) Name() string { return p.name }

// String returns a script's text, and the name of any other program.
func (p Program) String() string {
	if script, ok := p.program.(*explore.Script); ok {
		return script.String()
	}
	return p.name
}

// Programs returns the built-in scripts, the smaller first.
func Programs() []Program {
	var programs []Program
	for _, shape := range explore.Shapes() {
		script, err := explore.ParseScript(shape.Text)
		if err != nil {
			panic(err)
		}
		programs = append(programs, Program{name: shape.Name, program: script})
	}
	return programs
}

// Generated returns the program that stands for an endless series of generated ones, with every word
// that the engine can run. [Explore] draws them from [Search.Seed], and searches each a little
// until one fails or it reaches a limit, as in a random search.
func Generated() Program { return Program{name: "generated", generated: true} }

// ParseProgram reads a script such as "rx wy; wx | ry wx fail".
//
// A bar separates goroutines, and a semicolon the transactions of one. The word
// rx reads the Var x and wx writes it a new value, while x=1 sets it to that digit
// with no read. The Vars are x, y, z and v3 to v63, and start at 0. A
// transaction that writes nothing is read-only unless it has the word update.
// One that ends in fail returns an error. A goroutine's first transaction may be
// starved: it has then lost 16 attempts before the schedule starts.
// docs/testing-an-stm.md has the other words, such as those for retry, choice and cancellation.
func ParseProgram(text string) (Program, error) {
	script, err := explore.ParseScript(text)
	if err != nil {
		return Program{}, err
	}
	return Program{name: script.String(), program: script}, nil
}

// GenerateProgram makes a script from a seed, with the given number of goroutines
// and up to the given number of transactions in each. It has only words that every STM can run.
func GenerateProgram(seed int64, goroutines, transactions int) (Program, error) {
	if goroutines < 1 || goroutines > explore.MaxGoroutines {
		return Program{}, fmt.Errorf("a program has 1 to %d goroutines, not %d", explore.MaxGoroutines, goroutines)
	}
	if transactions < 1 || transactions > program.MaxTransactions {
		return Program{}, fmt.Errorf("a goroutine has 1 to %d transactions, not %d", program.MaxTransactions, transactions)
	}
	mix := program.Mix{
		Goroutines: program.Exactly(goroutines), Transactions: program.Range{Least: 1, Most: transactions},
		Sometimes: program.Blind | program.Failing | program.Panicking | program.Undoing | program.Varying | program.Starved | program.Colliding,
	}
	return Program{name: fmt.Sprintf("generated-%d", seed), program: &explore.Script{Program: mix.Generate(rand.New(rand.NewPCG(uint64(seed), 0)))}}, nil
}

// NewProgram makes a program of Go code. Before each schedule, setup is called
// with a new Memory, and must make new Vars and start the goroutines.
//
// The program must act the same whenever its schedule is the same. Its goroutines
// should share nothing but Vars: the search does not see any other communication,
// and blocking on a mutex or channel leaves the result undecided.
func NewProgram(name string, setup func(*Stage)) Program {
	if setup == nil {
		return Program{}
	}
	return Program{name: name, program: explore.Custom(func(s *explore.Stage) { setup(&Stage{s}) })}
}

// A Stage is where a program of Go code sets up one schedule. It has no use after
// that setup has returned, except for Memory.
type Stage struct{ stage *explore.Stage }

// Memory returns the schedule's Memory. The setup may run transactions on it.
func (s *Stage) Memory() *stm.Memory { return s.stage.Memory() }

// Go adds a goroutine, of which there may be eight. An error or a panic fails the schedule.
func (s *Stage) Go(goroutine func(context.Context) error) {
	s.stage.Goroutines = append(s.stage.Goroutines, goroutine)
}

// Finally adds a check that runs once all goroutines have returned. An error or
// a panic fails the schedule.
func (s *Stage) Finally(check func(context.Context) error) {
	s.stage.Checks = append(s.stage.Checks, check)
}

// Label names a Var in the table of steps. pointer points to the Var, or to a
// struct, array or slice that holds several.
func (s *Stage) Label(name string, pointer any) { s.stage.Label(name, pointer) }
