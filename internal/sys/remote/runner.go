package remote

import (
	"bytes"
	"context"
	"io"
)

// A Runner runs short commands on the far side, one at a time, such as a probe
// or a check. It keeps the link open between them.
type Runner struct {
	Link    Link
	session *session
}

// Run runs a command to its end, and returns its exit code. An error is never
// the command's own: it is the link's, or a *Refusal if the command cannot
// start. When ctx ends, the command is killed.
func (r *Runner) Run(ctx context.Context, command Command, output, errorOutput io.Writer) (int, error) {
	dir, err := r.check(ctx, command)
	if err != nil {
		r.Close()
		return 0, err
	}
	code, err := r.run(ctx, append([]string{dir}, command.Argv...), output, errorOutput)
	if err != nil {
		r.Close()
	}
	return code, err
}

// check returns the command's folder. It replaces a link that has ended since the last run.
func (r *Runner) check(ctx context.Context, command Command) (string, error) {
	if r.session != nil {
		r.session.patience = defaultPatience
		dir, err := r.session.ask(ctx, "evt_check", command.Dir, command.program())
		if err == nil {
			return dir, nil
		}
		r.Close()
	}
	s, err := connect(ctx, r.Link, defaultPatience)
	if err != nil {
		return "", err
	}
	r.session = s
	return s.ask(ctx, "evt_check", command.Dir, command.program())
}

func (r *Runner) run(ctx context.Context, arguments []string, output, errorOutput io.Writer) (int, error) {
	s := r.session
	// A command may be silent for as long as ctx allows.
	s.patience = 0
	code, err := s.exchange(ctx, request("evt_run", arguments), output)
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

// Close ends the link. A later Run opens it again.
func (r *Runner) Close() {
	if r.session != nil {
		r.session.close()
		r.session = nil
	}
}
