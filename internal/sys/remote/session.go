package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"evt/internal/text/spell"
)

//go:embed far.sh
var farScript string

const (
	// defaultPatience is how long a link may be silent while an answer is due.
	defaultPatience = 30 * time.Second
	// exitPatience is how long a link gets to end by itself once its input is closed.
	exitPatience = time.Second
	// codeBytes is the length of what follows the marker: three digits and a newline.
	codeBytes = 4
)

// A session is one run of a link, with a shell at its far end. Each answer ends
// in a random marker and an exit code. After any error it must be closed.
type session struct {
	link          *exec.Cmd
	input, output *os.File
	complaints    *lastBytes
	exited        chan struct{}
	marker        []byte
	// patience bounds the wait for the next byte of an answer, unless it is 0.
	patience time.Duration
	// interrupted says that the end of a context has closed the link.
	interrupted atomic.Bool
	// unread is the part of buffer that was received and not yet passed on.
	buffer, unread []byte
}

// A SetupError is a fault in the link that trying again cannot mend.
type SetupError struct{ reason string }

func (e *SetupError) Error() string { return e.reason }

// A Refusal is the far side's reason for not doing what was asked.
type Refusal struct{ reason string }

func (e *Refusal) Error() string { return e.reason }

// IsLasting reports an error that trying again will not mend.
func IsLasting(err error) bool {
	var setup *SetupError
	var refusal *Refusal
	return errors.As(err, &setup) || errors.As(err, &refusal)
}

// connect starts the link, and waits until its shell answers.
func connect(ctx context.Context, link Link, patience time.Duration) (*session, error) {
	s, err := spawn(link)
	if err != nil {
		return nil, &SetupError{fmt.Sprintf("cannot run %s: %s", link.Argv[0], spell.Error(err))}
	}
	s.patience = patience
	// The marker is sent in halves, because a terminal echoes its input.
	half := len(s.marker) / 2
	hello := fmt.Sprintf("%s\nevt_marker=%s''%s\nevt_end 0", farScript+stopScript, s.marker[:half], s.marker[half:])
	// What comes before the marker is a login script's chatter.
	_, err = s.exchange(ctx, hello, io.Discard)
	if err == nil {
		// A login banner is no part of a later error.
		s.complaints.take()
		return s, nil
	}
	s.close()
	return nil, err
}

func spawn(link Link) (*session, error) {
	theirInput, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirInput.Close()
	output, theirOutput, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer theirOutput.Close()
	s := &session{
		link: exec.Command(link.Argv[0], link.Argv[1:]...), input: input, output: output,
		complaints: new(lastBytes), exited: make(chan struct{}),
		marker: []byte(rand.Text()), buffer: make([]byte, 128<<10),
	}
	s.link.Args = append(s.link.Args, "sh")
	s.link.Dir = link.Dir
	s.link.ExtraFiles = link.extraFiles()
	s.link.Stdin = theirInput
	s.link.Stdout = theirOutput
	s.link.Stderr = s.complaints
	// With no terminal, ssh fails where it would have asked for a password.
	s.link.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// A master that ssh leaves behind for ControlPersist can keep standard error open.
	s.link.WaitDelay = exitPatience / 4
	if err := s.link.Start(); err != nil {
		return nil, errors.Join(err, input.Close(), output.Close())
	}
	go func() {
		_ = s.link.Wait()
		close(s.exited)
	}()
	return s, nil
}

// ask calls a function of far.sh, and returns what it printed. If it failed, that is a *Refusal.
func (s *session) ask(ctx context.Context, function string, arguments ...string) (string, error) {
	return s.askWith(ctx, Environment{}, function, arguments...)
}

// askWith is ask in another environment.
func (s *session) askWith(ctx context.Context, environment Environment, function string, arguments ...string) (string, error) {
	var answer bytes.Buffer
	code, err := s.exchange(ctx, request(environment, function, arguments), &answer)
	return answer.String(), cmp.Or(err, refusal(code, function, &answer))
}

// askInto is ask with a buffer of the caller's.
func (s *session) askInto(ctx context.Context, answer *bytes.Buffer, function string, arguments ...string) error {
	code, err := s.exchange(ctx, request(Environment{}, function, arguments), answer)
	return cmp.Or(err, refusal(code, function, answer))
}

// refusal returns the error of a function that has exited with code, or nil.
func refusal(code int, function string, answer *bytes.Buffer) error {
	if code == 0 {
		return nil
	}
	if reason := lastLines(answer.String()); reason != "" {
		return &Refusal{reason}
	}
	return &Refusal{fmt.Sprintf("the shell there gave exit %d for %s", code, function)}
}

func request(environment Environment, function string, arguments []string) string {
	return fmt.Sprintf("(%s%s %s) 3<&0 </dev/null 2>&1\nevt_end $?", environment.exports(), function, quote(arguments...))
}

// exchange sends shell code, passes on its answer, and returns the answer's exit code.
func (s *session) exchange(ctx context.Context, code string, answer io.Writer) (int, error) {
	defer s.interruptWith(ctx)()
	_ = s.input.SetWriteDeadline(s.deadline())
	// In braces, a request that the link has cut short is a syntax error, and does not run.
	// If the link has ended, reading finds out why.
	_, _ = io.WriteString(s.input, "{\n"+code+"\n}\n")
	return s.receive(ctx, answer)
}

// interruptWith ends the session's reads and writes when ctx ends, until stop is called.
func (s *session) interruptWith(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() {
		s.interrupted.Store(true)
		_ = s.input.Close()
		_ = s.output.Close()
	})
}

func (s *session) deadline() time.Time {
	if s.patience == 0 {
		return time.Time{}
	}
	return time.Now().Add(s.patience)
}

// receive passes on everything up to the next marker, and returns the code after it.
func (s *session) receive(ctx context.Context, answer io.Writer) (int, error) {
	for {
		end := bytes.Index(s.unread, s.marker)
		if end < 0 {
			end = len(s.unread) - overlap(s.unread, s.marker)
		}
		// The writers are buffers and splitters, which take everything.
		_, _ = answer.Write(s.unread[:end])
		s.unread = s.unread[end:]
		if len(s.unread) >= len(s.marker)+codeBytes {
			code := string(s.unread[len(s.marker):][:codeBytes])
			s.unread = s.unread[len(s.marker)+codeBytes:]
			return parseCode(code)
		}
		if err := s.fill(); err != nil {
			return 0, s.explain(ctx, err)
		}
	}
}

// overlap returns the length of the longest end of text that is a start of marker.
func overlap(text, marker []byte) int {
	for n := min(len(text), len(marker)); n > 0; n-- {
		if bytes.HasSuffix(text, marker[:n]) {
			return n
		}
	}
	return 0
}

func parseCode(text string) (int, error) {
	digits, ok := strings.CutSuffix(text, "\n")
	if !ok {
		return 0, &SetupError{"the link has a terminal, which changes the text that it carries; leave out its -t"}
	}
	return strconv.Atoi(digits)
}

// fill reads more from the link.
func (s *session) fill() error {
	kept := copy(s.buffer, s.unread)
	_ = s.output.SetReadDeadline(s.deadline())
	n, err := s.output.Read(s.buffer[kept:])
	s.unread = s.buffer[:kept+n]
	return err
}

var (
	errEndedWell = errors.New("the link ended (exit status 0)")
	errSilent    = errors.New("the link was silent")
)

// explain turns a failed read into the link's own account of it.
func (s *session) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.close()
	reason := fmt.Errorf("the link ended (%s)", s.link.ProcessState)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		reason = fmt.Errorf("%w for %s", errSilent, spell.Duration(s.patience))
	// The keeper of a local job reaps all of its children, so the state may be lost.
	case s.link.ProcessState != nil && s.link.ProcessState.Success():
		reason = errEndedWell
	}
	if complaint := lastLines(s.complaints.take()); complaint != "" {
		return fmt.Errorf("%w: %s", reason, complaint)
	}
	return reason
}

// close ends the link, and waits for it. The shell ends when its input does.
func (s *session) close() {
	_ = s.input.Close()
	_ = s.output.Close()
	select {
	case <-s.exited:
	case <-time.After(exitPatience):
		_ = syscall.Kill(-s.link.Process.Pid, syscall.SIGKILL)
		<-s.exited
	}
}

// lastBytes keeps the end of what a link writes to standard error.
type lastBytes struct {
	mu   sync.Mutex
	text []byte
}

// take returns the text, and forgets it.
func (l *lastBytes) take() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := string(l.text)
	l.text = nil
	return text
}

func (l *lastBytes) Write(p []byte) (int, error) {
	const limit = 1000
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	l.text = l.text[max(0, len(l.text)-limit):]
	return len(p), nil
}

// lastLines returns the last few lines of a message as one. Earlier ones may be a login banner.
func lastLines(text string) string {
	const limit = 3
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.Join(lines[max(0, len(lines)-limit):], "; ")
}
