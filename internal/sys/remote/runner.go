package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
)

// A Runner runs short commands on the far side, such as a probe or a check, and reads
// files there. It does one thing at a time, and keeps the link open between them.
type Runner struct {
	Link Link
	// Login gives commands the environment of the user's login shell, if that can be read.
	Login bool

	dialer  dialer
	session *session
	// environment is nil until the first command.
	environment *Environment
	// machine is the name of the machine that the session has reached, once that was asked for.
	machine string
	answer  bytes.Buffer
}

// use does some work with the session, which it opens if need be, and closes if the link fails.
func (r *Runner) use(ctx context.Context, work func(*session) error) (err error) {
	if r.session == nil {
		r.session, err = r.dialer.connect(ctx, r.Link, defaultPatience)
		if err != nil {
			return err
		}
	}
	r.session.patience = defaultPatience
	err = work(r.session)
	if err != nil && !errors.As(err, new(*Refusal)) || r.session.interrupted.Load() {
		r.Close()
	}
	return err
}

// Run runs a command to its end, and returns its exit code. An error is never
// the command's own: it is the link's, or a *Refusal if the command cannot
// start. When ctx ends, the command is killed.
func (r *Runner) Run(ctx context.Context, command Command, output, errorOutput io.Writer) (code int, err error) {
	if err := r.learnEnvironment(ctx); err != nil {
		return 0, err
	}
	dir, err := r.check(ctx, command)
	if err != nil {
		return 0, err
	}
	err = r.use(ctx, func(s *session) (err error) {
		code, err = s.run(ctx, request(*r.environment, "evt_run", append([]string{dir}, command.Argv...)), output, errorOutput)
		return err
	})
	return code, err
}

func (r *Runner) learnEnvironment(ctx context.Context) (err error) {
	if r.environment != nil {
		return nil
	}
	var environment Environment
	if r.Login {
		err = r.use(ctx, func(s *session) (err error) {
			environment, err = readLogin(ctx, s)
			return err
		})
	}
	if err != nil && !errors.As(err, new(*Refusal)) {
		return err
	}
	r.environment = &environment
	return nil
}

// check returns the command's folder. It replaces a link that has ended since the last run.
func (r *Runner) check(ctx context.Context, command Command) (dir string, err error) {
	ask := func(s *session) (err error) {
		dir, err = s.askWith(ctx, *r.environment, "evt_check", command.Dir, command.program())
		return err
	}
	if r.session != nil && r.use(ctx, ask) == nil {
		return dir, nil
	}
	err = r.use(ctx, ask)
	return dir, err
}

// run sends a request for evt_run, which has two answers.
func (s *session) run(ctx context.Context, request string, output, errorOutput io.Writer) (int, error) {
	// A command may be silent for as long as ctx allows.
	s.patience = 0
	code, err := s.exchange(ctx, request, output)
	if err != nil {
		return 0, err
	}
	defer s.interruptWith(ctx)()
	var complaints bytes.Buffer
	if _, err := s.receive(ctx, &complaints); err != nil {
		return 0, err
	}
	if complaints.Len() > 0 {
		// The shell has dropped the last newline.
		complaints.WriteByte('\n')
	}
	_, err = complaints.WriteTo(errorOutput)
	return code, err
}

// Close ends the link. A later use opens it again.
func (r *Runner) Close() {
	if r.session != nil {
		r.session.close()
		r.session = nil
		r.machine = ""
	}
}

// Runner returns one that has the job's environment, and takes over its open link.
func (p *Process) Runner() *Runner {
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
	r := &Runner{Link: p.link, dialer: p.dialer, session: p.session, environment: &p.environment}
	p.session = nil
	return r
}
