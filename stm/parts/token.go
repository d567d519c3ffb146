package parts

import (
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
)

// CauseQueued is the cause of a wait for a [Token].
const CauseQueued stm.Cause = "queued"

// A Token makes one attempt at a time irrevocable, first come first served. Unlike a
// ticket lock, it lets an attempt that is cancelled leave the queue.
type Token struct {
	queue   Roster[*Ticket]
	tickets stm.Word // the last number drawn
	holder  stm.Word // the holder's number, or 0
	// latest is the last attempt to have taken the token. Only observers are told of it.
	latest atomic.Pointer[tokenHolder]
}

type tokenHolder struct {
	number  uint64
	attempt stm.Attempt
}

// Holder returns a number that stands for the holder's turn, or 0 if the token is free.
func (k *Token) Holder(t *stm.Thread) uint64 { return k.holder.Load(t) }

// Conflict describes a conflict with the attempt for which Holder returned number.
func (k *Token) Conflict(cause stm.Cause, number uint64) stm.Conflict {
	c := stm.Conflict{Cause: cause, Object: "irrevocability token"}
	if h := k.latest.Load(); h != nil && h.number == number {
		c.Rival = h.attempt
	}
	return c
}

// A Ticket is one thread's handle on a [Token], through which the thread takes and releases the token.
type Ticket struct {
	token  *Token
	thread *stm.Thread
	held   bool
	queued stm.Word // its number while it queues, else 0; peers read it
}

// Enrol readies t's ticket. Call it in every NewTransaction.
func (k *Token) Enrol(ticket *Ticket, t *stm.Thread) {
	ticket.token, ticket.thread = k, t
	k.queue.Add(ticket)
}

// Held reports whether the attempt has the token.
func (p *Ticket) Held() bool { return p.held }

// Take queues for the token. It unwinds as [stm.Thread.Await] does.
func (p *Ticket) Take() {
	t, k := p.thread, p.token
	number := k.tickets.Add(t, 1)
	p.queued.Store(t, number)
	defer p.queued.Store(t, 0)
	t.AwaitOn(k.Conflict(CauseQueued, 0), func() bool { return p.try(number) })
}

// TryTake takes the token unless it would have to queue, and reports whether it did.
func (p *Ticket) TryTake() bool {
	return p.token.Holder(p.thread) == 0 && p.try(p.token.tickets.Add(p.thread, 1))
}

func (p *Ticket) try(number uint64) bool {
	t, k := p.thread, p.token
	if p.held = k.Holder(t) == 0 && p.first(number) && k.holder.CompareAndSwap(t, 0, number); p.held {
		k.latest.Store(&tokenHolder{number, t.Attempt()})
	}
	return p.held
}

func (p *Ticket) first(number uint64) bool {
	for peer := range p.token.queue.Peers(p.thread) {
		if theirs := peer.queued.Load(p.thread); theirs != 0 && theirs < number {
			return false
		}
	}
	return true
}

// Release frees the token, if the attempt has it.
func (p *Ticket) Release() {
	if p.held {
		p.release()
	}
}

func (p *Ticket) release() {
	p.held = false
	p.token.holder.StoreRelease(p.thread, 0)
}
