package remote

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"path"
	"slices"
	"strings"
	"time"
)

//go:embed keep.sh
var keepScript string

// markVariable is in a job's environment, and so finds the daemons that it starts.
const markVariable = "EVT_REMOTE_JOB"

// A Command is a program to run on the far side.
type Command struct {
	// Argv may start with NAME=value words, as for env.
	Argv []string
	// Dir is relative to where the link leads, and may start with ~/.
	Dir string
}

// program returns what to look for before the start, or "" if only env can find it.
func (c Command) program() string {
	for _, word := range c.Argv {
		if strings.HasPrefix(word, "PATH=") {
			break
		}
		if !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}

// A Place is where a job is. With it and the link, a later keeper finds the job again.
type Place struct {
	// Machine is the far side's own name for itself.
	Machine string
	Folder  string
	// Pid is 0 until the job is known to have started.
	Pid int
}

func (p Place) String() string {
	if p.Pid == 0 {
		return fmt.Sprintf("a job on %s, with its files in %s", p.Machine, p.Folder)
	}
	return fmt.Sprintf("pid %d on %s, with its files in %s", p.Pid, p.Machine, p.Folder)
}

func (p Place) mark() string { return markVariable + "=" + path.Base(p.Folder) }

// Prepare checks that a command can run, and makes its folder. Nothing runs
// until Start, so the caller can record the job's Place first. The error is a
// *Refusal if the folder or the program is missing, or the disk is full.
func Prepare(ctx context.Context, link Link, command Command) (*Process, error) {
	const tries = 8
	p := Attach(link, Place{}, 0)
	// A folder whose answer was lost is removed by the next try.
	var abandoned []string
	for try := 1; ; try++ {
		name := "evt-" + strings.ToLower(rand.Text()[:16])
		var answered bool
		err := p.use(ctx, func(s *session) error {
			answered = true
			return p.prepare(ctx, s, command, name, abandoned)
		})
		if err == nil {
			return p, nil
		}
		if answered {
			abandoned = append(abandoned, name)
		}
		mayPass := !IsLasting(err) && (answered || turnedAway(err))
		if !mayPass || try == tries || !sleep(ctx, mathrand.N(time.Duration(try)*300*time.Millisecond)) {
			p.Close()
			return nil, err
		}
	}
}

// turnedAway reports a connection that sshd dropped before the login, as it does
// when more than ten are logging in. A refused login is not tried again, since
// that can lock an account.
func turnedAway(err error) bool {
	return strings.Contains(err.Error(), "_exchange_identification")
}

func (p *Process) prepare(ctx context.Context, s *session, command Command, name string, abandoned []string) error {
	dir, err := s.ask(ctx, "evt_check", command.Dir, command.program())
	if err != nil {
		return err
	}
	words := slices.Concat([]string{"env", "--", "PYTHONUNBUFFERED=1", Place{Folder: name}.mark()}, command.Argv)
	script := fmt.Sprintf("cd %s && exec %s", quote(dir), quote(words...))
	folder, err := s.ask(ctx, "evt_make", slices.Concat([]string{name, keepScript, script}, abandoned)...)
	if err != nil {
		return err
	}
	p.place.Machine, p.place.Folder, _ = strings.Cut(folder, "\n")
	p.machine = p.place.Machine
	return nil
}

// ErrUnconfirmed says that the link was lost during a start. The job may be
// running, so it must still be kept: Next finds out, and never starts it.
var ErrUnconfirmed = errors.New("the link was lost before the start was confirmed")

// Start starts a prepared job. It asks again if the answer is lost, and the far side obeys only once.
func (p *Process) Start(ctx context.Context) error {
	err := p.persist(ctx, func(s *session) error { return p.start(ctx, s) })
	if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
		return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	}
	return err
}

func (p *Process) start(ctx context.Context, s *session) error {
	if _, err := s.ask(ctx, "evt_start", p.place.Folder); err != nil {
		return err
	}
	if err := p.awaitStart(ctx, s); err != nil {
		return err
	}
	if p.place.Pid == 0 {
		return &Refusal{"the shell there could not start it"}
	}
	return nil
}

// awaitStart waits until the job has a pid, or will never have one.
func (p *Process) awaitStart(ctx context.Context, s *session) error {
	deadline := time.Now().Add(p.patience)
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		answer, err := s.ask(ctx, "evt_state", p.place.Folder)
		if err != nil {
			return err
		}
		state := parseState(answer)
		if err := p.locate(state); err != nil {
			return err
		}
		if state.pid != 0 || state.over() {
			return nil
		}
		if time.Now().After(deadline) {
			if _, err := s.ask(ctx, "evt_cancel", p.place.Folder); err != nil {
				return err
			}
		}
		sleep(ctx, pause)
	}
}
