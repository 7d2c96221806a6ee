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

func isShell(m Member) bool { return slices.Contains(shells, m.Name) }

// An order decides who gets the signal when: first the main process, and then each other
// one when its parent has gone. So a trainer can save a checkpoint while its workers
// still live. It sends nothing itself.
//
// A shell does not pass TERM on, or does so from a trap, which would deliver it
// twice. So it is paused while its children get TERM, and gets its own afterwards.
type order struct {
	main   int
	signal unix.Signal
	// daemons had lost their parents before the stop. The main process may need them
	// to its end. It is nil before the first step.
	daemons            map[Key]bool
	paused, terminated map[Key]bool
	// lastFed is when a pipe's reader was last seen to have a writer.
	lastFed map[Key]time.Time
	// loggers read their script's own pipe, as in `exec > >(tee log)`, and have all the grace to finish.
	loggers map[Key]bool
	// wrappers have the pids of the shells with a child that catches INT. bash takes an
	// INT to have been for such a child alone, and goes on to its next command.
	wrappers map[int]bool

	// members are those of the current step.
	members map[int]Member
}

// newOrder begins the stop of the job whose main process has, or had, this pid.
func newOrder(main int, signal unix.Signal) *order {
	return &order{
		main:       main,
		signal:     signal,
		paused:     map[Key]bool{},
		terminated: map[Key]bool{},
		lastFed:    map[Key]time.Time{},
		loggers:    map[Key]bool{},
		wrappers:   map[int]bool{},
	}
}

// step returns the signals to send now, in order. Call it with a new list of the
// job's processes until that is empty or the grace is over.
func (o *order) step(members []Member) []Delivery {
	o.members = map[int]Member{}
	for _, m := range members {
		o.members[m.Pid] = m
	}
	for _, m := range members {
		if o.signal == unix.SIGINT && m.catches(unix.SIGINT) && isShell(o.members[m.Parent]) {
			o.wrappers[m.Parent] = true
		}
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
		if isShell(m) && !o.paused[m.Key()] {
			o.paused[m.Key()] = true
			deliveries = append(deliveries, Delivery{m.Pid, unix.SIGSTOP})
			continue
		}
		delete(o.paused, m.Key())
		o.terminated[m.Key()] = true
		deliveries = append(deliveries, waking(m.Pid, o.signalFor(m))...)
	}
	return deliveries
}

// signalFor gives TERM to those whom the stop's signal would not end. What a script starts with & ignores INT.
func (o *order) signalFor(m Member) unix.Signal {
	if m.ignores(o.signal) || o.wrappers[m.Pid] {
		return unix.SIGTERM
	}
	return o.signal
}

// begin notes the daemons, and wakes those who are suspended, since others may wait for them.
func (o *order) begin(members []Member) []Delivery {
	o.daemons = map[Key]bool{}
	var deliveries []Delivery
	for _, m := range members {
		_, hasParent := o.members[m.Parent]
		o.daemons[m.Key()] = !hasParent
		if m.Stopped {
			deliveries = append(deliveries, Delivery{m.Pid, unix.SIGCONT})
		}
	}
	return deliveries
}

func (o *order) isDue(m Member) bool {
	parent, hasParent := o.members[m.Parent]
	_, mainAlive := o.members[o.main]
	switch {
	case o.terminated[m.Key()]:
		return false
	case o.paused[m.Key()]:
		return !o.awaitsChildren(m)
	case m.Pid == o.main:
		return true
	case hasParent && !o.paused[parent.Key()]:
		return false
	case o.daemons[m.Key()] && mainAlive:
		return false
	}
	return !o.isDraining(m)
}

// awaitsChildren leaves out a child that will not end before the shell does: one that
// ignores its signal, and the tee of `exec > >(tee log)`.
func (o *order) awaitsChildren(shell Member) bool {
	for _, m := range o.members {
		if m.Parent == shell.Pid && !m.ignores(o.signalFor(m)) && !shell.feeds(m) {
			return true
		}
	}
	return false
}

// isDraining reports a pipe's reader that is left to end by itself. If the tee of
// `train | tee log` went first, the trainer would die of its next line.
func (o *order) isDraining(reader Member) bool {
	if script, ok := o.members[reader.Parent]; ok && script.feeds(reader) {
		o.loggers[reader.Key()] = true
	}
	if o.loggers[reader.Key()] {
		return true
	}
	for _, m := range o.members {
		// In `while read …; done < <(producer)` the writer's turn comes only after the reader's.
		if m.feeds(reader) && !o.descends(m, reader) {
			o.lastFed[reader.Key()] = time.Now()
			break
		}
	}
	return time.Since(o.lastFed[reader.Key()]) < drainTime
}

// descends reports whether m is ancestor or one of its descendants.
func (o *order) descends(m, ancestor Member) bool {
	// The count guards against a loop in a list that was not made in one instant.
	for range len(o.members) {
		if m.Pid == ancestor.Pid {
			return true
		}
		m = o.members[m.Parent]
	}
	return false
}
