package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"evt/internal/sys/proc"
	"evt/internal/text/spell"
)

const (
	// persistence is how long a start, a stop or a removal goes on trying a lost link.
	persistence = 5 * time.Second
	// drainTime is what the far side gets to write a job's last output to its file,
	// when the job has exited and left a process that keeps the output open.
	drainTime = time.Second
	// greetingInterval is how often the files there are made fresh.
	greetingInterval = time.Hour
)

// A Process is a program behind a link. It implements proc.Process.
type Process struct {
	// BeforeSignal is called before any signal is sent to the job.
	BeforeSignal func()

	link Link
	// environment is the job's. loginError says why that is the link's, if the login shell's was asked for.
	environment Environment
	loginError  error
	// These are fields so that tests can shorten them.
	patience, persistence time.Duration

	// turn is held for each use of the fields below it. Unlike a mutex, it can be given up on.
	turn    chan struct{}
	dialer  dialer
	session *session
	// machine is the name of the machine that the session has reached.
	machine   string
	greetedAt time.Time

	// placeMutex guards changes to place, which are made within a turn, against Place.
	placeMutex sync.Mutex
	place      Place

	// lost says that the last look failed.
	lost atomic.Bool
	// measuring is held while Activity asks.
	measuring sync.Mutex
	cpu       proc.CPUMeter

	// The rest belongs to Next. It gives unread first, then events, and then looks again.
	answer   bytes.Buffer
	unread   []byte
	events   []proc.Event
	offset   int64
	behind   bool
	pause    time.Duration
	lostAt   time.Time
	exitedAt time.Time
	// told has the kinds of event that are given only once.
	told map[proc.EventKind]bool
}

// Attach returns a job that was prepared earlier, whose output has been copied up to offset.
func Attach(link Link, place Place, offset int64) *Process {
	return &Process{
		BeforeSignal: func() {},
		link:         link, environment: link.environment, place: place, offset: offset,
		patience: defaultPatience, persistence: persistence,
		dialer: dialer{answered: place.Folder != ""},
		turn:   make(chan struct{}, 1), told: map[proc.EventKind]bool{},
	}
}

// Place says where the job is.
func (p *Process) Place() Place {
	p.placeMutex.Lock()
	defer p.placeMutex.Unlock()
	return p.place
}

// locate notes the job's pid. It fails if the job seems gone only because the
// link has led elsewhere, as a name for several login nodes does.
func (p *Process) locate(seen state) error {
	if seen.over() && !seen.exited && p.machine != p.place.Machine {
		return fmt.Errorf("the link now leads to %s, and the job was started on %s", p.machine, p.place.Machine)
	}
	if seen.pid != 0 {
		p.placeMutex.Lock()
		defer p.placeMutex.Unlock()
		p.place.Pid = seen.pid
	}
	return nil
}

// use does some work with the session, which it opens if need be, and closes if the work fails.
func (p *Process) use(ctx context.Context, work func(*session) error) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	err := p.open(ctx)
	if err == nil {
		err = work(p.session)
	}
	if err != nil {
		p.disconnect()
	}
	return err
}

func (p *Process) open(ctx context.Context) error {
	if p.session == nil {
		s, err := p.dialer.connect(ctx, p.link, p.patience)
		if err != nil {
			return err
		}
		p.session = s
		p.greetedAt = time.Time{}
	}
	if p.place.Folder == "" || time.Since(p.greetedAt) < greetingInterval {
		return nil
	}
	machine, err := p.session.ask(ctx, "evt_greet", p.place.Folder)
	p.machine = machine
	p.greetedAt = time.Now()
	return err
}

func (p *Process) disconnect() {
	if p.session != nil {
		p.session.close()
		p.session = nil
	}
}

// persist is use, tried again for a while if the link fails.
func (p *Process) persist(ctx context.Context, work func(*session) error) error {
	deadline := time.Now().Add(p.persistence)
	for pause := shortestPause; ; pause = min(2*pause, time.Second) {
		err := p.use(ctx, work)
		mayPass := err != nil && !IsLasting(err) && !errors.As(err, new(*loginError))
		if !mayPass || time.Now().After(deadline) || !sleep(ctx, pause) {
			return err
		}
	}
}

// insist is persist for someone who is waiting, and so gives up sooner on a link that hangs.
func (p *Process) insist(work func(context.Context, *session) error) error {
	limit := p.patience / 2
	ctx, cancel := context.WithTimeoutCause(context.Background(), limit, fmt.Errorf("the link gave no answer for %s", spell.Duration(limit)))
	defer cancel()
	return p.persist(ctx, func(s *session) error { return work(ctx, s) })
}

// Remove deletes the job's folder. The caller has stored all that it held.
func (p *Process) Remove() error {
	return p.insist(func(ctx context.Context, s *session) error {
		_, err := s.ask(ctx, "evt_remove", p.place.Folder)
		return err
	})
}

// Close ends the link, and leaves the job as it is.
func (p *Process) Close() {
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
	p.disconnect()
}

// sleep reports whether ctx has outlasted the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}
