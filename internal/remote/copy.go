package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"evt/internal/proc"
)

// dd skips and counts in blocks. A look at a quiet job reads single bytes, so
// that nothing is sent twice; if there is more, the next look takes large blocks.
const (
	peekBytes  = 1024
	blockBytes = 64 << 10
	bulkBlocks = 32
)

// Next implements proc.Process.
func (j *Job) Next(buffer []byte) proc.Event {
	for {
		if len(j.events) > 0 && (len(j.unread) == 0 || j.events[0].Kind == proc.LinkRestored) {
			event := j.events[0]
			j.events = j.events[1:]
			return event
		}
		if len(j.unread) > 0 {
			n := copy(buffer, j.unread)
			j.unread = j.unread[n:]
			return proc.Event{Kind: proc.WroteOutput, N: n}
		}
		time.Sleep(j.pause)
		j.advance()
	}
}

// advance takes one look at the job, and queues what it shows.
func (j *Job) advance() {
	askedAt := time.Now()
	var seen state
	err := j.use(context.Background(), func(s *session) (err error) {
		seen, err = j.look(context.Background(), s)
		return err
	})
	j.lost.Store(err != nil)
	if err != nil {
		if j.lostAt.IsZero() {
			j.lostAt = time.Now()
		}
		j.pause = min(shortestPause+time.Since(j.lostAt)/4, longestRetry)
		j.events = append(j.events, proc.Event{Kind: proc.LinkLost, Err: err})
		return
	}
	if !j.lostAt.IsZero() {
		j.lostAt = time.Time{}
		j.events = append(j.events, proc.Event{Kind: proc.LinkRestored})
	}
	if seen.found && !seen.whole {
		j.tellOnce(proc.Event{Kind: proc.OutputLost, Err: fmt.Errorf("the disk of %s refused some output; it may be full", j.Place().Folder)})
	}
	switch {
	case j.behind:
		j.pause = 0
		return
	case len(j.unread) > 0 || seen.exited:
		j.pause = shortestPause
	default:
		j.pause = min(max(2*j.pause, shortestPause), longestPause)
	}
	j.queueEnding(seen, askedAt)
	j.events = append(j.events, proc.Event{Kind: proc.CaughtUp, At: askedAt})
}

// queueEnding queues the job's end, if it has come. All output up to this look has been copied.
func (j *Job) queueEnding(seen state, askedAt time.Time) {
	if seen.exited && j.exitedAt.IsZero() {
		j.exitedAt = time.Now()
	}
	closed := seen.closed || seen.over()
	if seen.exited && (closed || askedAt.Sub(j.exitedAt) >= drainTime) {
		j.tellOnce(proc.Event{Kind: proc.ProgramExited, Status: proc.Status{Code: seen.code}})
	}
	switch {
	case j.told[proc.ProgramExited] && closed:
		j.tellOnce(proc.Event{Kind: proc.OutputClosed})
	case j.told[proc.ProgramExited] && len(j.unread) == 0:
		j.pause = longestPause
	case seen.over():
		j.tellOnce(proc.Event{Kind: proc.ProgramVanished, Err: j.whyVanished(seen)})
	}
}

func (j *Job) whyVanished(seen state) error {
	place := j.Place()
	switch {
	case !seen.found:
		return fmt.Errorf("its folder %s on %s is gone, as when a container is replaced", place.Folder, place.Machine)
	case seen.pid == 0:
		return errors.New("it never started, because the link or the keeper was lost just then")
	}
	return fmt.Errorf("pid %d on %s is gone and left no exit status, as when a machine or a container restarts", seen.pid, place.Machine)
}

func (j *Job) tellOnce(event proc.Event) {
	if !j.told[event.Kind] {
		j.told[event.Kind] = true
		j.events = append(j.events, event)
	}
}

// look returns the job's state, and puts the output that follows offset into unread.
func (j *Job) look(ctx context.Context, s *session) (state, error) {
	size, count := int64(1), int64(peekBytes)
	if j.behind {
		size, count = blockBytes, bulkBlocks
	}
	decimal := func(n int64) string { return strconv.FormatInt(n, 10) }
	j.answer.Reset()
	if err := s.askInto(ctx, &j.answer, "evt_look", j.place.Folder, decimal(size), decimal(j.offset/size), decimal(count)); err != nil {
		return state{}, err
	}
	line, output, _ := bytes.Cut(j.answer.Bytes(), []byte("\n"))
	seen := parseState(string(line))
	if err := j.locate(seen); err != nil {
		return state{}, err
	}
	if seen.unclaimed {
		// Whoever was starting it has given up or is gone, but its request may still be on the way.
		if _, err := s.ask(ctx, "evt_cancel", j.place.Folder); err != nil {
			return state{}, err
		}
	}
	j.behind = int64(len(output)) == size*count
	j.unread = output[min(j.offset%size, int64(len(output))):]
	j.offset += int64(len(j.unread))
	return seen, nil
}
