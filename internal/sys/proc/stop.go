package proc

import (
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// DefaultGrace is the time that a job has to end in good order.
	DefaultGrace = 30 * time.Second
	// KillDelay is the time from the TERM that everything left then gets, to KILL.
	KillDelay = 10 * time.Second
	// killPatience is how long KILL may take. A process that frees much memory is slow to go.
	killPatience = 5 * time.Second
	forever      = time.Duration(math.MaxInt64)
)

// LongestStop returns how long a stop with this grace can take.
func LongestStop(grace time.Duration) time.Duration { return grace + KillDelay + killPatience }

// A StopPlan says how to end a job. Its processes get Signal in order, and have Grace to end.
// All that are left then get TERM, and KILL after KillDelay. The zero plan kills at once.
type StopPlan struct {
	Signal           unix.Signal
	Grace, KillDelay time.Duration
	// AtOnce gives Signal to all, as a terminal does at Ctrl-C, and waits for all who may act on
	// it: a shell dies at once while its child is still saving a checkpoint. The others are then stopped Briefly.
	AtOnce bool
}

// Briefly is the plan for a job that ends with its watch.
var Briefly = StopPlan{Signal: unix.SIGTERM, Grace: 1500 * time.Millisecond, KillDelay: 500 * time.Millisecond}

// Orderly returns the plan of evt stop.
func Orderly(signal unix.Signal, grace time.Duration) StopPlan {
	if signal == unix.SIGKILL {
		return StopPlan{}
	}
	return StopPlan{Signal: signal, Grace: grace, KillDelay: KillDelay}
}

// Interrupt returns the plan that passes on a signal which evt got.
func Interrupt(signal unix.Signal) StopPlan {
	return StopPlan{Signal: signal, Grace: forever, AtOnce: true}
}

// A Family is a job's processes, on this machine or behind a link. Only a link can fail.
type Family interface {
	List() (Listing, error)
	// Describe fills in the members' programs and pipes, which cost too much to be listed each time.
	Describe(members []Member) error
	Send(deliveries []Delivery) error
}

// A Delivery is a signal for a process, or for a process group if Pid is negative.
type Delivery struct {
	Pid    int
	Signal unix.Signal
}

// waking returns a signal and the CONT without which a suspended process would not act on it.
func waking(pid int, signal unix.Signal) []Delivery {
	return []Delivery{{pid, signal}, {pid, unix.SIGCONT}}
}

// CarryOut ends a family whose main process has, or had, the pid main. Closing hurry kills all at once.
func (plan StopPlan) CarryOut(family Family, main int, hurry <-chan struct{}) StopResult {
	s := &stopper{family: family, main: main, hurry: hurry}
	s.left, s.err = family.List()
	if plan.AtOnce {
		s.interrupt(plan)
		plan = Briefly
	}
	s.phase(plan.Grace, s.inOrder(newOrder(main, plan.Signal)), Listing.empty)
	s.phase(plan.KillDelay, s.onceToAll(unix.SIGTERM), Listing.empty)
	return s.kill()
}

// A stopper takes a family through the phases of a stop. After an error, each does nothing.
type stopper struct {
	family Family
	main   int
	hurry  <-chan struct{}
	left   Listing
	err    error
}

// phase sends what is due after each look, until it is over, its time is up or hurry closes.
func (s *stopper) phase(limit time.Duration, due func() []Delivery, over func(Listing) bool) {
	began := time.Now()
	for s.err == nil && !over(s.left) && time.Since(began) < limit && !isClosed(s.hurry) {
		deliveries := due()
		if s.err == nil && len(deliveries) > 0 {
			s.err = s.family.Send(deliveries)
		}
		if s.err != nil {
			return
		}
		select {
		case <-time.After(min(nextPause(began), limit-time.Since(began))):
		case <-s.hurry:
		}
		s.left, s.err = s.family.List()
	}
}

func (s *stopper) interrupt(plan StopPlan) {
	awaited := map[Key]bool{}
	for _, m := range s.left.Members {
		awaited[m.Key()] = m.Pid == s.main || !m.ignores(plan.Signal)
	}
	s.phase(plan.Grace, s.onceToAll(plan.Signal), func(left Listing) bool {
		if left.Partial {
			return left.empty()
		}
		return !slices.ContainsFunc(left.Members, func(m Member) bool { return awaited[m.Key()] })
	})
}

func (s *stopper) inOrder(order *order) func() []Delivery {
	return func() []Delivery {
		if s.left.Partial {
			// No children are known, so the group stands for them.
			return order.step(append(s.left.Members, Member{Pid: -s.left.Group, Parent: s.main}))
		}
		s.err = s.family.Describe(s.left.Members)
		return order.step(s.left.Members)
	}
}

func (s *stopper) onceToAll(signal unix.Signal) func() []Delivery {
	sent := false
	return func() []Delivery {
		if sent {
			return nil
		}
		sent = true
		return s.left.toAll(signal)
	}
}

// kill repeats, to catch processes forked meanwhile. It gives up on those that it may not signal.
func (s *stopper) kill() StopResult {
	if s.err != nil || s.left.empty() {
		return StopResult{Err: s.err}
	}
	s.hurry = nil
	s.phase(killPatience, func() []Delivery { return s.left.toAll(unix.SIGKILL) }, Listing.empty)
	if s.err == nil && !s.left.empty() {
		s.err = fmt.Errorf("%s is still there after KILL; it may be another user's, or stuck in the kernel", s.left)
	}
	return StopResult{Killed: true, Err: s.err}
}
