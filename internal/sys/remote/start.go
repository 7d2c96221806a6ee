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
	// Login gives a job the environment of the user's login shell.
	Login bool
	// Submits says that the job hands its environment to a scheduler, whose processes a stop must not take for the job's daemons.
	Submits bool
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

// Shell returns the words that run a shell command in the job's environment.
func (p Place) Shell(command string) []string {
	if p.Folder == "" {
		return []string{"sh", "-c", command}
	}
	return []string{"sh", "-c", `if [ -r "$0" ]; then . "$0"; fi; exec sh -c "$1"`, p.Folder + "/environment.sh", command}
}

func (p Place) mark() string { return markVariable + "=" + path.Base(p.Folder) }

// Prepare checks that a command can run, and makes its folder. Nothing runs
// until Start, so the caller can record the job's Place first. The error is a
// *Refusal if the folder or the program is missing, or the disk is full.
func Prepare(ctx context.Context, link Link, command Command) (*Process, error) {
	p := Attach(link, Place{}, 0)
	var err error
	if command.Login {
		err = p.readLogin(ctx)
	}
	// A folder whose answer was lost is removed by the next try.
	var tried []string
	if err == nil {
		err = p.beforeStart(ctx, func(s *session) error {
			name := newFolderName()
			abandoned := tried
			tried = append(tried, name)
			return p.prepare(ctx, s, command, name, abandoned)
		})
	}
	if err == nil {
		return p, nil
	}
	p.Close()
	if p.loginError != nil {
		return nil, fmt.Errorf("%w; %w", err, p.loginError)
	}
	return nil, err
}

func newFolderName() string { return "evt-" + strings.ToLower(rand.Text()[:16]) }

// beforeStart is use, tried again if the link was cut or the server was busy.
func (p *Process) beforeStart(ctx context.Context, work func(*session) error) error {
	const tries = 8
	for try := 1; ; try++ {
		var answered bool
		err := p.use(ctx, func(s *session) error {
			answered = true
			return work(s)
		})
		mayPass := err != nil && !IsLasting(err) && (answered || turnedAway(err) || errors.Is(err, errEndedWell))
		if !mayPass || try == tries || !sleep(ctx, mathrand.N(time.Duration(try)*300*time.Millisecond)) {
			return err
		}
	}
}

// readLogin fails only if the link does.
func (p *Process) readLogin(ctx context.Context) error {
	err := p.beforeStart(ctx, func(s *session) (err error) {
		p.environment, err = readLogin(ctx, s)
		return err
	})
	if errors.As(err, new(*Refusal)) {
		p.loginError = fmt.Errorf("it has the link's environment, not your login shell's: %w", err)
		return nil
	}
	return err
}

// LoginError says why a prepared job does not have the login environment that was asked for, or is nil.
func (p *Process) LoginError() error { return p.loginError }

func (p *Process) prepare(ctx context.Context, s *session, command Command, name string, abandoned []string) error {
	dir, err := s.askWith(ctx, p.environment, "evt_check", command.Dir, command.program())
	if err != nil {
		return err
	}
	words := append(p.environment.functions(), "PYTHONUNBUFFERED=1")
	if !command.Submits {
		words = append(words, Place{Folder: name}.mark())
	}
	script := fmt.Sprintf(`cd %s && exec "$evt_env" -- %s`, quote(dir), quote(append(words, command.Argv...)...))
	if p.link.files[inputFd] != nil {
		script += fmt.Sprintf(" <&%d %[1]d<&-", inputFd)
	}
	folder, err := s.ask(ctx, "evt_make", slices.Concat([]string{name, keepScript, script, p.environment.exports()}, abandoned)...)
	if err != nil {
		return err
	}
	p.place.Machine, p.place.Folder, _ = strings.Cut(folder, "\n")
	p.machine = p.place.Machine
	return nil
}

// ErrUnconfirmed says that something failed after the start was asked for. The job may
// be running, so it must still be kept: Next finds out, and never starts it.
var ErrUnconfirmed = errors.New("the start was not confirmed")

// Start starts a prepared job. It asks again if the answer is lost, and the far side obeys only once.
func (p *Process) Start(ctx context.Context) error {
	err := p.persist(ctx, func(s *session) error {
		if _, err := s.ask(ctx, "evt_start", p.place.Folder); err != nil {
			return err
		}
		return p.awaitStart(ctx, s)
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	case p.Place().Pid == 0:
		return p.whyNotStarted(ctx)
	}
	return nil
}

// whyNotStarted has the message of what was to detach the job, such as nohup.
func (p *Process) whyNotStarted(ctx context.Context) error {
	reason := "the shell there could not start it"
	err := p.use(ctx, func(s *session) error {
		_, err := p.look(ctx, s)
		return err
	})
	if err == nil && len(p.unread) > 0 {
		reason += ": " + lastLines(string(p.unread))
	}
	return &Refusal{reason}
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
