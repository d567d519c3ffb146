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
	// program is nil in the Program that [Generated] returns.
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

// Generated returns a Program that stands for an endless series of generated scripts. They may have any word
// that the engine can run. [Explore] draws them from [Search.Seed], until a script fails or the search reaches
// a limit. Each script is searched only a little, so a pass is no proof for any one of them.
func Generated() Program { return Program{name: "generated", generated: true} }

// ParseProgram reads a script such as "rx wy; wx | ry wx fail".
//
// A bar separates goroutines, and a semicolon separates one goroutine's transactions. The Vars are x, y, z and
// v3 to v63, and start at 0. These are the commonest words:
//
//	rx       read x
//	wx       read x, and write it a value that no other write has
//	x=1      set x to a digit, with no read
//	fail     end the body with an error
//	update   run as an updater; without it, a transaction that writes nothing is read-only
//	starved  lose 16 attempts before the schedule starts; only in a goroutine's first transaction
//
// docs/testing-an-stm.md has the other words, such as those for retry, choice and cancellation. [Explore]
// skips a script with crowd or timed, since both need real threads. It runs a retry that sleeps only on a
// library that calls [stm.Points.Sleep].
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

// NewProgram makes a program of Go code. Before each schedule, setup is called with a Stage that has a new
// Memory. It must make new Vars, and add the goroutines with [Stage.Go]. A schedule fails if the code returns
// an error, panics, deadlocks or livelocks. Its reads and writes are not checked for isolation, so check the
// outcome with [Stage.Finally].
//
// The program must act the same whenever its schedule is the same. The search sees no communication except
// through Vars, so the goroutines should share nothing else, and should start no other goroutines. Blocking on
// a mutex or a channel leaves the result undecided.
func NewProgram(name string, setup func(*Stage)) Program {
	if setup == nil {
		return Program{}
	}
	return Program{name: name, program: explore.Custom(func(s *explore.Stage) { setup(&Stage{s}) })}
}

// A Stage is where a program of Go code sets up one schedule. Once the setup function has returned, only
// [Stage.Memory] is still of use.
type Stage struct{ stage *explore.Stage }

// Memory returns the schedule's Memory. The setup may run transactions on it.
func (s *Stage) Memory() *stm.Memory { return s.stage.Memory() }

// Go adds a goroutine. A program may have up to eight. An error or a panic fails the schedule.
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
