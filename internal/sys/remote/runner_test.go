package remote

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
)

func (f *farSide) runner() *Runner {
	runner := &Runner{Link: f.link}
	f.Cleanup(runner.Close)
	return runner
}

func TestRunKeepsOutputErrorsAndCodeApart(t *testing.T) {
	f := newFarSide(t)
	f.through(`echo x >>links; echo a warning of the link >&2; exec "$@"`)
	runner := f.runner()
	argv := append([]string{"sh", "-c", `cat; printf '<%s>' "$@"; echo oops >&2; sleep 600 & exit 255`, "sh"}, awkwardWords...)
	for range 3 {
		var output, complaints strings.Builder
		code, err := runner.Run(t.Context(), Command{Argv: argv}, &output, &complaints)
		f.must(err)
		if code != 255 || output.String() != "<"+strings.Join(awkwardWords, "><")+">" || complaints.String() != "oops\n" {
			t.Errorf("got %d, %q, %q", code, &output, &complaints)
		}
	}
	if f.read("links") != "x\n" {
		t.Error("the link was not kept open")
	}
}

func TestRunReplacesALinkThatHasEnded(t *testing.T) {
	f := newFarSide(t)
	runner := f.runner()
	for range 2 {
		_, err := runner.Run(t.Context(), Command{Argv: []string{"true"}}, io.Discard, io.Discard)
		f.must(err)
		f.must(runner.session.link.Process.Kill())
	}
}

func TestRunRefusesAMissingProgram(t *testing.T) {
	f := newFarSide(t)
	_, err := f.runner().Run(t.Context(), Command{Argv: []string{"pg_isredy"}}, io.Discard, io.Discard)
	if _, refused := errors.AsType[*Refusal](err); !refused {
		t.Errorf("got %v", err)
	}
}

func TestCancelledRunIsKilledThere(t *testing.T) {
	f := newFarSide(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error)
	go func() {
		_, err := f.runner().Run(ctx, Command{Argv: []string{"sh", "-c", "sleep 600 & echo $! >child; wait"}}, io.Discard, io.Discard)
		result <- err
	}()
	child := f.processIn("child")
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	f.until("the end of the child", func() bool { return !child.Alive() })
}
