// Package logs prints a job's output as clean text, for a reader who wants to look at it.
package logs

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"evt/emit"
	"evt/internal/record"
	"evt/internal/text/line"
	"evt/internal/text/progress"
	"evt/internal/text/screen"
	"evt/internal/text/spell"
)

const (
	// All is the Lines of a Request for the whole log.
	All = -1
	// The last lines are looked for in firstWindow bytes, and then in windowGrowth times as many.
	firstWindow    = 32 << 10
	windowGrowth   = 8
	followInterval = 100 * time.Millisecond
	clearLine      = "\r\x1b[K"
)

// A Request says what to print.
type Request struct {
	Job *record.Job
	// Lines is how many of the last, or All.
	Lines int
	// New leaves out what the last Request has had.
	New bool
	// Follow goes on until the job ends, or Cancel closes.
	Follow bool
	Cancel <-chan struct{}
	JSON   bool
	// Columns is set for a terminal, on which a line that has not ended is shown as it changes.
	Columns func() int
}

type printer struct {
	Request
	out *bufio.Writer
	// skip is how many lines are still to be left out.
	skip int
	// live says that a line without an end is on the terminal.
	live bool
}

// Print writes the lines.
func Print(out io.Writer, request Request) error {
	p := &printer{Request: request, out: bufio.NewWriterSize(out, line.BlockSize)}
	end, _ := p.Job.LogEnd()
	var from int64
	if p.New {
		from = p.startOfNew(end)
	}
	start, err := p.findLastLines(from, end)
	if err != nil {
		return err
	}
	if p.New && p.Lines != 0 && (p.skip > 0 || start.offset > from) {
		p.note("more lines came before these; a larger -n, without --new, shows them")
	}
	r := p.open(start, end)
	defer r.log.Close()
	if err := p.copy(r); err != nil {
		return err
	}
	if p.Follow {
		return p.follow(r)
	}
	return p.finish(r)
}

// startOfNew goes back to the start of a line that had not ended last time, unless it is as it was.
func (p *printer) startOfNew(end int64) int64 {
	read := p.Job.ReadUpTo()
	if read >= end {
		return end
	}
	return p.Job.LineStart(read)
}

// A place is an offset in the log, which may be midway through a line.
type place struct {
	offset int64
	midway bool
}

// findLastLines returns where to start reading, and sets how many lines to skip from there.
func (p *printer) findLastLines(from, end int64) (place, error) {
	if p.Lines == All {
		return place{offset: from}, nil
	}
	for window := int64(firstWindow); ; window *= windowGrowth {
		start := place{offset: max(from, end-window), midway: end-window > from}
		count := 0
		r := p.open(start, end)
		err := r.read(func([]byte) { count++ })
		r.log.Close()
		if len(r.current()) > 0 && !p.Follow {
			count++
		}
		if err != nil || count >= p.Lines || !start.midway {
			p.skip = max(0, count-p.Lines)
			return start, err
		}
	}
}

// A reader gives the lines of a log as a terminal would be left with them.
type reader struct {
	log      *record.Log
	splitter *line.Splitter
	lines    screen.Lines
	// midway says that the line being read began before the reader did.
	midway bool
}

func (p *printer) open(start place, end int64) *reader {
	log, splitter := p.Job.OpenLines(start.offset, end)
	return &reader{log: log, splitter: splitter, midway: start.midway}
}

func (r *reader) read(take func(text []byte)) error {
	err := line.Drain(r.log, r.splitter, func(text line.Text) bool {
		r.lines.Add(text, func(text []byte) {
			if !r.midway {
				take(text)
			}
			r.midway = false
		})
		return true
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// current returns the line that has not ended.
func (r *reader) current() []byte {
	if r.midway && !r.lines.Redrawn() {
		return nil
	}
	return r.lines.Current(r.splitter.Unfinished())
}

func (p *printer) copy(r *reader) error {
	if oldest := p.Job.OldestKept(); r.log.Offset < oldest {
		p.note(fmt.Sprintf("%d MiB of output before this are no longer kept", (oldest-r.log.Offset)>>20))
		r.midway = true
	}
	return r.read(p.print)
}

func (p *printer) print(text []byte) {
	if p.skip > 0 {
		p.skip--
		return
	}
	p.write("line", progress.WithoutFill(text))
}

func (p *printer) note(text string) {
	if !p.JSON {
		text = "(" + spell.Ellipsis + " " + text + ")"
	}
	p.write("note", []byte(text))
}

// write leaves errors to the next Flush.
func (p *printer) write(kind string, text []byte) {
	p.erase()
	if p.JSON {
		_ = json.NewEncoder(p.out).Encode(map[string]string{kind: string(text)})
		return
	}
	_, _ = p.out.Write(line.ValidUTF8(text))
	_ = p.out.WriteByte('\n')
}

func (p *printer) erase() {
	if p.live {
		_, _ = p.out.WriteString(clearLine)
		p.live = false
	}
}

// finish prints the line that has not ended, and stores how far the log was read.
func (p *printer) finish(r *reader) error {
	if text := r.current(); len(text) > 0 {
		p.print(text)
	}
	p.noteOpenGap()
	p.erase()
	if err := p.out.Flush(); err != nil {
		return err
	}
	if err := p.Job.MarkRead(r.log.Offset); err != nil && p.New {
		p.note("these lines will be new again, since the place cannot be saved: " + spell.Error(err))
	}
	return p.out.Flush()
}

// noteOpenGap says that the log stops short of the output. A gap that has closed is marked in the log itself.
func (p *printer) noteOpenGap() {
	// A status that cannot be read only leaves less to say.
	status, _ := p.Job.Status()
	if status.Gaps != nil && status.Gaps.Open {
		p.note("a gap: evt could not save the output after this: " + status.LogError)
	}
}

func (p *printer) follow(r *reader) error {
	r.log.Limit = -1
	ended := p.Job.Ended()
	shownAt := int64(-1)
	for over := false; !over; {
		if p.Columns != nil && r.log.Offset != shownAt {
			shownAt = r.log.Offset
			p.erase()
			// One column is spare, since a line that wraps cannot be erased.
			current := emit.Inert(string(progress.WithoutFill(r.current())))
			_, _ = p.out.WriteString(emit.FitColumns(current, p.Columns()-1))
			p.live = true
		}
		if err := p.out.Flush(); err != nil {
			return err
		}
		select {
		case <-ended:
			over = true
		case <-p.Cancel:
			over = true
		case <-time.After(followInterval):
		}
		if err := p.copy(r); err != nil {
			return err
		}
	}
	return p.finish(r)
}
