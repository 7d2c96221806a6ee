package emit

import (
	"bytes"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/text/line"
	"evt/internal/text/spell"
)

const (
	statusInterval = 250 * time.Millisecond
	// The cursor rests at the start of the status line, so that erasing all
	// below it also removes a line that a narrower window has wrapped, and ^C.
	// Without the space, tmux takes that in the top row for a screen to keep in its history.
	eraseStatus = "\r \x1b[J\r"
	wrapOff     = "\x1b[?7l"
	wrapOn      = "\x1b[?7h"
)

// A Status is the live line on a terminal. Its Write erases the line before it
// passes an event on.
type Status struct {
	terminal *os.File
	out      io.Writer
	colour   bool
	start    time.Time
	timeout  time.Duration

	// screen is held while writing, which a stopped terminal can block for good.
	screen sync.Mutex
	shown  string
	closed bool

	progress sync.Mutex
	lines    int
	latest   []byte
}

// NewStatus starts drawing on terminal. Events go to out.
func NewStatus(terminal *os.File, out io.Writer, timeout time.Duration, colour bool) *Status {
	s := &Status{terminal: terminal, out: out, colour: colour, start: time.Now(), timeout: timeout}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, unix.SIGWINCH, unix.SIGCONT)
	go func() {
		for tick := time.Tick(statusInterval); ; {
			select {
			case <-tick:
				s.draw(false)
			case <-resized:
				s.draw(true)
			}
		}
	}()
	return s
}

// Observe takes note of a block of lines.
func (s *Status) Observe(block []byte) {
	s.progress.Lock()
	defer s.progress.Unlock()
	s.lines += bytes.Count(block, []byte{'\n'})
	for _, text := range line.Backward(block) {
		text = bytes.TrimSpace(text)
		if len(text) > 0 {
			s.latest = append(s.latest[:0], text[:min(len(text), 2000)]...)
			return
		}
	}
}

func (s *Status) Write(event []byte) (int, error) {
	s.screen.Lock()
	defer s.screen.Unlock()
	s.erase()
	return s.out.Write(event)
}

// Close erases the line for good. It gives up on a terminal that is stopped.
func (s *Status) Close() {
	done := make(chan struct{})
	go func() {
		s.screen.Lock()
		defer s.screen.Unlock()
		s.closed = true
		s.erase()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(statusInterval):
	}
}

func (s *Status) erase() {
	if s.shown != "" && s.inForeground() {
		_, _ = s.terminal.WriteString(eraseStatus)
	}
	s.shown = ""
}

// inForeground is false for a job in the background, whose drawing would land
// on the shell's prompt.
func (s *Status) inForeground() bool {
	group, err := unix.IoctlGetInt(int(s.terminal.Fd()), unix.TIOCGPGRP)
	return err != nil || group == unix.Getpgrp()
}

func (s *Status) draw(force bool) {
	s.screen.Lock()
	defer s.screen.Unlock()
	if s.closed || !s.inForeground() {
		return
	}
	columns := 80
	if size, err := unix.IoctlGetWinsize(int(s.terminal.Fd()), unix.TIOCGWINSZ); err == nil && size.Col > 0 {
		columns = int(size.Col)
	}
	if text := FitColumns(s.text(), columns-1); force || text != s.shown {
		s.shown = text
		_, _ = s.terminal.WriteString(eraseStatus + wrapOff + Format{Colour: s.colour}.paint(dim, text) + wrapOn + "\r")
	}
}

func (s *Status) text() string {
	s.progress.Lock()
	defer s.progress.Unlock()
	elapsed := time.Since(s.start).Truncate(time.Second)
	parts := []string{spell.Duration(elapsed), spell.Count(s.lines, "line")}
	if s.timeout > 0 {
		parts = append(parts, spell.Duration(s.timeout-elapsed)+" left")
	}
	if len(s.latest) > 0 {
		parts = append(parts, oneLine(string(s.latest)))
	}
	return strings.Join(parts, " · ")
}
