package proc

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// drainTime is how long a later command of a pipeline has to end by itself once its
// writers have gone. It may be the real work, as in `cat data | train`.
const drainTime = 2 * time.Second

var shells = []string{"sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "fish", "csh", "tcsh"}

// A Member is a living process of a job.
type Member struct {
	Pid, Parent int
	// Started tells it from a later process with its pid. It may be empty.
	Started string
	// Name is that of the program, and for a script that of its interpreter.
	Name                 string
	Stopped, IgnoresTerm bool
}

func (m Member) key() processKey { return processKey{pid: m.Pid, started: m.Started} }

// A Delivery is a signal that is due.
type Delivery struct {
	Pid    int
	Signal unix.Signal
}

// A FeedsFunc reports whether writer can write to a pipe that is reader's standard input.
type FeedsFunc func(writer, reader Member) bool

// FeedsTee is the FeedsFunc for a system that does not show pipes. It takes every tee to log for all others.
func FeedsTee(writer, reader Member) bool { return reader.Name == "tee" && writer.Name != "tee" }

// An Order decides who gets TERM when: first the main process, and then each other
// one when its parent has gone. So a trainer can save a checkpoint while its workers
// still live. It sends nothing itself, and serves jobs on other machines too.
//
// A shell does not pass TERM on, or does so from a trap, which would deliver it
// twice. So it is paused while its children get TERM, and gets its own afterwards.
type Order struct {
	main int
	// daemons had lost their parents before the stop. The main process may need them
	// to its end. It is nil before the first step.
	daemons            map[processKey]bool
	paused, terminated map[processKey]bool
	// lastFed is when a pipe's reader was last seen to have a writer.
	lastFed map[processKey]time.Time
	// loggers read their script's own pipe, as in `exec > >(tee log)`, and have all the grace to finish.
	loggers map[processKey]bool

	// These two are those of the current step.
	members map[int]Member
	feeds   FeedsFunc
}

// NewOrder begins the stop of the job whose main process has, or had, this pid.
func NewOrder(main int) *Order {
	return &Order{
		main:       main,
		paused:     map[processKey]bool{},
		terminated: map[processKey]bool{},
		lastFed:    map[processKey]time.Time{},
		loggers:    map[processKey]bool{},
	}
}

// Step returns the signals to send now, in order. Call it with a new list of the
// job's processes until that is empty or the grace is over.
func (o *Order) Step(members []Member, feeds FeedsFunc) []Delivery {
	o.feeds = feeds
	o.members = map[int]Member{}
	for _, m := range members {
		o.members[m.Pid] = m
	}
	var deliveries []Delivery
	if o.daemons == nil {
		deliveries = o.begin(members)
	}
	// All is decided before anything changes. A shell that is paused in this step may
	// have forked since the list was made, so its children wait for the next.
	var due []Member
	for _, m := range members {
		if o.isDue(m) {
			due = append(due, m)
		}
	}
	for _, m := range due {
		if slices.Contains(shells, m.Name) && !o.paused[m.key()] {
			o.paused[m.key()] = true
			deliveries = append(deliveries, Delivery{m.Pid, unix.SIGSTOP})
			continue
		}
		delete(o.paused, m.key())
		o.terminated[m.key()] = true
		deliveries = append(deliveries, Delivery{m.Pid, unix.SIGTERM}, Delivery{m.Pid, unix.SIGCONT})
	}
	return deliveries
}

// begin notes the daemons, and wakes those who are suspended, since others may wait for them.
func (o *Order) begin(members []Member) []Delivery {
	o.daemons = map[processKey]bool{}
	var deliveries []Delivery
	for _, m := range members {
		_, hasParent := o.members[m.Parent]
		o.daemons[m.key()] = !hasParent
		if m.Stopped {
			deliveries = append(deliveries, Delivery{m.Pid, unix.SIGCONT})
		}
	}
	return deliveries
}

func (o *Order) isDue(m Member) bool {
	parent, hasParent := o.members[m.Parent]
	_, mainAlive := o.members[o.main]
	switch {
	case o.terminated[m.key()]:
		return false
	case o.paused[m.key()]:
		return !o.awaitsChildren(m)
	case m.Pid == o.main:
		return true
	case hasParent && !o.paused[parent.key()]:
		return false
	case o.daemons[m.key()] && mainAlive:
		return false
	}
	return !o.isDraining(m)
}

// awaitsChildren leaves out a child that will not end before the shell does: one that
// ignores TERM, and the tee of `exec > >(tee log)`.
func (o *Order) awaitsChildren(shell Member) bool {
	for _, m := range o.members {
		if m.Parent == shell.Pid && !m.IgnoresTerm && !o.feeds(shell, m) {
			return true
		}
	}
	return false
}

// isDraining reports a pipe's reader that is left to end by itself. If the tee of
// `train | tee log` went first, the trainer would die of its next line.
func (o *Order) isDraining(reader Member) bool {
	if script, ok := o.members[reader.Parent]; ok && o.feeds(script, reader) {
		o.loggers[reader.key()] = true
	}
	if o.loggers[reader.key()] {
		return true
	}
	for _, m := range o.members {
		// In `while read …; done < <(producer)` the writer's turn comes only after the reader's.
		if o.feeds(m, reader) && !o.descends(m, reader) {
			o.lastFed[reader.key()] = time.Now()
			break
		}
	}
	return time.Since(o.lastFed[reader.key()]) < drainTime
}

// descends reports whether m is ancestor or one of its descendants.
func (o *Order) descends(m, ancestor Member) bool {
	// The count guards against a loop in a list that was not made in one instant.
	for range len(o.members) {
		if m.Pid == ancestor.Pid {
			return true
		}
		m = o.members[m.Parent]
	}
	return false
}
