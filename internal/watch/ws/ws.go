// Package ws watches the text messages of a WebSocket.
package ws

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"evt/emit"
	"evt/internal/sys/endpoint"
	"evt/internal/text/line"
	"evt/internal/text/spell"
	"evt/internal/watch/subject"
)

const (
	// The pause before a new connection doubles, until one has lasted steadyTime.
	minPause   = 100 * time.Millisecond
	maxPause   = 5 * time.Second
	steadyTime = time.Second
	// acceptedTime is how long a connection must last to count as one, if the server then
	// closes it with an error. Many greet a client and wait some seconds for its token first.
	acceptedTime = time.Minute
)

// A Subject is a WebSocket.
type Subject struct {
	subject.Passive
	subject.Options
	URL    *url.URL
	Header http.Header
	// Send is sent once for each connection.
	Send []string
	// A Grace of 0 has no end.
	Grace    time.Duration
	QuietEOF bool

	feed     *subject.Feed
	splitter *line.Splitter
	// heard counts the pieces of messages, and busy says that one is being dealt with.
	heard atomic.Int64
	busy  atomic.Bool
}

// Watch reads messages, through any outage that is shorter than the grace.
func (s *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	s.feed = subject.NewFeed(sink, subject.FeedConfig{Options: s.Options})
	s.splitter = line.NewSplitter()
	s.feed.WithLock(func(feed *subject.LockedFeed) { feed.SetObstacles([]string{"no connection yet"}) })
	var err error
	result := s.feed.Run(ctx, func(ctx context.Context) { err = s.read(ctx) })
	if outcome, ok := result.Decided(); ok {
		return outcome
	}
	switch {
	case !result.ReadEnded:
		return result.Undecided(ctx)
	case err != nil:
		return subject.Says(emit.Unknown, err.Error()).Showing(result.Last())
	}
	outcome := subject.Says(emit.Ended, "the server closed the connection", result.Obstacles()...)
	outcome.Quiet = s.QuietEOF
	if s.AwaitsVerdict {
		outcome.Word = emit.Unknown
		outcome.Reason += " without a verdict"
	}
	if s.AwaitsVerdict && !s.QuietEOF {
		outcome.Evidence = result.Cause()
	}
	return outcome
}

// hopeless is a failure that another connection would meet too.
type hopeless struct{ error }

// An attempt is how one connection went.
type attempt struct {
	// err is nil after a normal close.
	err       error
	connected bool
	lasted    time.Duration
	heard     bool
}

// worked reports that the connection ended an outage.
func (a attempt) worked() bool {
	if closed, ok := errors.AsType[closeError](a.err); ok && !closed.restarts() {
		return a.lasted >= acceptedTime
	}
	return a.heard || a.lasted >= steadyTime
}

// read returns nil after a normal close.
func (s *Subject) read(ctx context.Context) error {
	pause := minPause
	failingSince := time.Now()
	// One failure is always retried.
	retried := false
	for {
		a := s.try(ctx)
		switch {
		case ctx.Err() != nil:
			// The end of the watch has closed the connection, which is no drop.
			return ctx.Err()
		case a.err == nil:
			return nil
		case a.worked():
			failingSince = time.Now()
			retried = false
		}
		if a.lasted >= steadyTime {
			pause = minPause
		}
		problem := endpoint.Name(s.URL) + ": " + endpoint.Reason(a.err)
		if errors.As(a.err, new(hopeless)) {
			return errors.New(problem)
		}
		outage := time.Since(failingSince)
		if retried && s.Grace > 0 && outage >= s.Grace {
			return fmt.Errorf("no connection for %s; %s", spell.Duration(outage), problem)
		}
		s.noteOutage(problem, a.connected)
		if s.Grace > 0 {
			pause = min(pause, max(s.Grace-outage, minPause))
		}
		if !subject.Sleep(ctx, pause) {
			return ctx.Err()
		}
		pause = min(2*pause, maxPause)
		retried = true
	}
}

func (s *Subject) try(ctx context.Context) attempt {
	connection, err := s.connect(ctx)
	if err != nil {
		return attempt{err: err}
	}
	began := time.Now()
	heard := s.heard.Load()
	err = s.listen(ctx, connection)
	if closed, ok := errors.AsType[websocket.CloseError](err); ok {
		err = errorOfClose(closed)
	}
	return attempt{err: err, connected: true, lasted: time.Since(began), heard: s.heard.Load() > heard}
}

func (s *Subject) noteOutage(problem string, dropped bool) {
	s.feed.WithLock(func(feed *subject.LockedFeed) {
		feed.SetObstacles([]string{"no connection to " + problem})
		feed.SetBehind(true)
		if dropped {
			feed.Note("the connection dropped; messages may be missed", false)
		}
	})
}
