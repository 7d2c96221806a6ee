package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"evt/internal/sys/proc"
)

// dd skips and counts in blocks. A look at a quiet job reads single bytes, so
// that nothing is sent twice; if there is more, the next look takes large blocks.
const (
	peekBytes  = 1024
	blockBytes = 64 << 10
	bulkBlocks = 32
)

// Next implements proc.Process.
func (p *Process) Next(buffer []byte) proc.Event {
	for {
		if len(p.events) > 0 && (len(p.unread) == 0 || p.events[0].Kind == proc.LinkRestored) {
			event := p.events[0]
			p.events = p.events[1:]
			return event
		}
		if len(p.unread) > 0 {
			n := copy(buffer, p.unread)
			p.unread = p.unread[n:]
			return proc.Event{Kind: proc.WroteOutput, N: n}
		}
		time.Sleep(p.pause)
		p.advance()
	}
}

// advance takes one look at the job, and queues what it shows.
func (p *Process) advance() {
	askedAt := time.Now()
	var seen state
	err := p.use(context.Background(), func(s *session) (err error) {
		seen, err = p.look(context.Background(), s)
		return err
	})
	p.lost.Store(err != nil)
	if err != nil {
		if p.lostAt.IsZero() {
			p.lostAt = time.Now()
		}
		p.pause = RetryPause(time.Since(p.lostAt))
		p.events = append(p.events, proc.Event{Kind: proc.LinkLost, Err: err})
		return
	}
	if !p.lostAt.IsZero() {
		p.lostAt = time.Time{}
		p.events = append(p.events, proc.Event{Kind: proc.LinkRestored})
	}
	if seen.found && !seen.whole {
		p.tellOnce(proc.Event{Kind: proc.OutputLost, Err: fmt.Errorf("the disk of %s refused some output; it may be full", p.Place().Folder)})
	}
	switch {
	case p.behind:
		p.pause = 0
		return
	case len(p.unread) > 0 || seen.exited:
		p.pause = shortestPause
	default:
		p.pause = QuietPause(p.pause)
	}
	p.queueEnding(seen, askedAt)
	p.events = append(p.events, proc.Event{Kind: proc.CaughtUp, At: askedAt})
}

// queueEnding queues the job's end, if it has come. All output up to this look has been copied.
func (p *Process) queueEnding(seen state, askedAt time.Time) {
	if seen.exited && p.exitedAt.IsZero() {
		p.exitedAt = time.Now()
	}
	closed := seen.closed || seen.over()
	if seen.exited && (closed || askedAt.Sub(p.exitedAt) >= drainTime) {
		p.tellOnce(proc.Event{Kind: proc.ProgramExited, Status: proc.Status{Code: seen.code}})
	}
	switch {
	case p.told[proc.ProgramExited] && closed:
		p.tellOnce(proc.Event{Kind: proc.OutputClosed})
	case p.told[proc.ProgramExited] && len(p.unread) == 0:
		p.pause = longestPause
	case seen.over():
		p.tellOnce(proc.Event{Kind: proc.ProgramVanished, Err: p.whyVanished(seen)})
	}
}

func (p *Process) whyVanished(seen state) error {
	place := p.Place()
	switch {
	case !seen.found:
		return fmt.Errorf("its folder %s on %s is gone, as when a container is replaced", place.Folder, place.Machine)
	case seen.pid == 0:
		return errors.New("it never started, because the link or the keeper was lost just then")
	}
	return fmt.Errorf("pid %d on %s is gone and left no exit status, as when a machine or a container restarts", seen.pid, place.Machine)
}

func (p *Process) tellOnce(event proc.Event) {
	if !p.told[event.Kind] {
		p.told[event.Kind] = true
		p.events = append(p.events, event)
	}
}

// look returns the job's state, and puts the output that follows offset into unread.
func (p *Process) look(ctx context.Context, s *session) (state, error) {
	size, count := int64(1), int64(peekBytes)
	if p.behind {
		size, count = blockBytes, bulkBlocks
	}
	p.answer.Reset()
	if err := s.askInto(ctx, &p.answer, "evt_look", p.place.Folder, decimal(size), decimal(p.offset/size), decimal(count)); err != nil {
		return state{}, err
	}
	line, output, _ := bytes.Cut(p.answer.Bytes(), []byte("\n"))
	seen := parseState(string(line))
	if err := p.locate(seen); err != nil {
		return state{}, err
	}
	if seen.unclaimed {
		// Whoever was starting it has given up or is gone, but its request may still be on the way.
		if _, err := s.ask(ctx, "evt_cancel", p.place.Folder); err != nil {
			return state{}, err
		}
	}
	p.behind = int64(len(output)) == size*count
	p.unread = output[min(p.offset%size, int64(len(output))):]
	p.offset += int64(len(p.unread))
	return seen, nil
}
