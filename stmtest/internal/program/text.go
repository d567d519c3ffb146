package program

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/history"
)

// usualLosses is what the word starved means with no number. It is enough to make multiversion's updater irrevocable.
const usualLosses = 16

// String gives the word as a program's text has it.
func (w Word) String() (text string) {
	switch name := history.VarName(w.Var); w.Verb {
	case Set:
		text = fmt.Sprintf("%s=%d", name, w.Value)
	case Read, Write, Keep, Await:
		text = [...]string{Read: "r", Write: "w", Keep: "k", Await: "a"}[w.Verb] + name
	case Cancel:
		text = fmt.Sprint("cancel", w.Var+1)
	case Choose:
		var tokens []string
		for i, branch := range w.Branches {
			if i > 0 {
				tokens = append(tokens, "or")
			}
			tokens = appendWords(tokens, branch)
		}
		text = "(" + strings.Join(tokens, " ") + ")"
	default:
		text = [...]string{Hook: "hook", Retry: "retry", Fail: "fail", Panic: "panic"}[w.Verb]
	}
	if w.Once {
		return "once " + text
	}
	return text
}

func appendWords(tokens []string, words []Word) []string {
	for _, w := range words {
		tokens = append(tokens, w.String())
	}
	return tokens
}

// A flag and a count are the words that describe a whole transaction.
type (
	flag struct {
		name string
		set  *bool
	}
	count struct {
		name string
		n    *int
		most int
	}
)

func (t *Transaction) flags() []flag {
	return []flag{{"outside", &t.Outside}, {"private", &t.Private}, {"timed", &t.Timed}, {"update", &t.Update}}
}

func (t *Transaction) counts() []count {
	return []count{{"starved", &t.Losses, MaxLosses}, {"repeat", &t.Repeat, MaxRepeat}, {"crowd", &t.Crowd, MaxCrowd}}
}

// String gives the transaction as a program's text has it.
func (t *Transaction) String() string {
	var tokens []string
	for _, c := range t.counts() {
		if c.n == &t.Losses && t.Losses == usualLosses {
			tokens = append(tokens, c.name)
		} else if *c.n > 0 {
			tokens = append(tokens, fmt.Sprintf("%s=%d", c.name, *c.n))
		}
	}
	for _, f := range t.flags() {
		if *f.set {
			tokens = append(tokens, f.name)
		}
	}
	return strings.Join(appendWords(tokens, t.Words), " ")
}

// String returns the text that Parse reads.
func (p *Program) String() string {
	var goroutines []string
	for _, list := range p.Goroutines {
		var transactions []string
		for i := range list {
			transactions = append(transactions, list[i].String())
		}
		goroutines = append(goroutines, strings.Join(transactions, "; "))
	}
	if p.Features.Has(Colliding) {
		goroutines[0] = "colliding " + goroutines[0]
	}
	return strings.Join(goroutines, " | ")
}

// Parse reads a program such as "rx wy; wx | ry wx fail".
func Parse(text string) (*Program, error) {
	if n := strings.Count(text, "|") + 1; n > MaxGoroutines {
		return nil, fmt.Errorf("the program has %d goroutines, and the most is %d", n, MaxGoroutines)
	}
	var (
		goroutines [][]Transaction
		colliding  bool
	)
	for id, part := range strings.Split(strings.ToLower(text), "|") {
		if n := strings.Count(part, ";") + 1; n > MaxTransactions {
			return nil, fmt.Errorf("goroutine %d has %d transactions, and the most is %d", id+1, n, MaxTransactions)
		}
		var list []Transaction
		for i, words := range strings.Split(part, ";") {
			p := parser{tokens: strings.Fields(spaceParentheses.Replace(words))}
			if err := p.transaction(); err != nil {
				return nil, fmt.Errorf("goroutine %d, transaction %d: %w", id+1, i+1, err)
			}
			list, colliding = append(list, p.t), colliding || p.colliding
		}
		goroutines = append(goroutines, list)
	}
	return New(goroutines, colliding)
}

var spaceParentheses = strings.NewReplacer("(", " ( ", ")", " ) ")

// vocabulary has every word but a choice, by its text.
var vocabulary = sync.OnceValue(func() map[string]Word {
	words := []Word{{Verb: Hook}, {Verb: Retry}, {Verb: Fail}, {Verb: Panic}}
	for id := range MaxGoroutines {
		words = append(words, Word{Verb: Cancel, Var: id})
	}
	for v := range MaxVars {
		words = append(words, Word{Verb: Read, Var: v}, Word{Verb: Write, Var: v}, Word{Verb: Keep, Var: v}, Word{Verb: Await, Var: v})
		for digit := range int64(10) {
			words = append(words, Word{Verb: Set, Var: v, Value: digit})
		}
	}
	known := map[string]Word{}
	for _, w := range words {
		known[w.String()] = w
	}
	return known
})

// A parser reads one transaction.
type parser struct {
	tokens    []string
	t         Transaction
	words     int
	colliding bool
}

func (p *parser) next() (token string) {
	if len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *parser) transaction() (err error) {
	var end string
	if p.t.Words, end, err = p.sequence(); err == nil && end != "" {
		return fmt.Errorf("%q is not inside a choice, such as (ax or ay)", end)
	}
	return err
}

// sequence reads words up to the end of a branch or of the transaction, and returns the token that ends them.
func (p *parser) sequence() (words []Word, end string, err error) {
	for {
		token := p.next()
		if token == "" || token == "or" || token == ")" {
			return words, token, nil
		}
		if last := len(words) - 1; last >= 0 && words[last].Verb.ends() {
			return nil, "", fmt.Errorf("nothing can follow %v", words[last])
		}
		if described, err := p.describe(token); err != nil {
			return nil, "", err
		} else if described {
			continue
		}
		w, err := p.word(token)
		if err != nil {
			return nil, "", err
		}
		words = append(words, w)
	}
}

func (p *parser) word(token string) (Word, error) {
	if p.words++; p.words > MaxWords {
		return Word{}, fmt.Errorf("it has more than %d words", MaxWords)
	}
	switch w, known := vocabulary()[token]; {
	case known:
		return w, nil
	case token == "(":
		return p.choice()
	case token == "once":
		if w, known = vocabulary()[p.next()]; !known || w.Verb >= Await {
			return w, errors.New("a read or a write must follow once")
		}
		w.Once = true
		return w, nil
	}
	return Word{}, fmt.Errorf("unknown word %.20q (use r, w, k or a before x, y, z or v3 to v%d, or = and a digit after; "+
		"or update, fail, panic, once, retry, cancel1, hook, timed, outside, private, starved, colliding, repeat=N, crowd=N)", token, MaxVars-1)
}

func (p *parser) choice() (Word, error) {
	w := Word{Verb: Choose}
	for {
		branch, end, err := p.sequence()
		switch w.Branches = append(w.Branches, branch); {
		case err != nil:
			return w, err
		case end == "":
			return w, errors.New("a choice has no closing parenthesis")
		case end == ")" && len(w.Branches) < 2:
			return w, errors.New("a choice needs two branches or more, as in (ax or ay)")
		case end == ")":
			return w, nil
		case len(w.Branches) >= MaxWords:
			return w, fmt.Errorf("a choice has more than %d branches", MaxWords)
		}
	}
}

// describe takes a token that describes the transaction or the program, and reports whether it is one.
func (p *parser) describe(token string) (bool, error) {
	if token == "starved" {
		token = fmt.Sprint("starved=", usualLosses)
	}
	for _, f := range append(p.t.flags(), flag{"colliding", &p.colliding}) {
		if token == f.name {
			*f.set = true
			return true, nil
		}
	}
	name, number, _ := strings.Cut(token, "=")
	for _, c := range p.t.counts() {
		if name != c.name {
			continue
		}
		if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= c.most {
			*c.n = n
			return true, nil
		}
		return true, fmt.Errorf("%s needs a number from 1 to %d, as in %[1]s=256", name, c.most)
	}
	return false, nil
}
