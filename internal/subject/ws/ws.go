// Package ws watches the text messages of a WebSocket.
package ws

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"evt/emit"
	"evt/internal/endpoint"
	"evt/internal/line"
	"evt/internal/subject"
)

const (
	// maxMessage is far above real use. Only a line of it is held at a time.
	maxMessage = 256 << 20
	// A peer is dead if it sends nothing, not even a pong, within answerTime of a ping.
	pingInterval = 15 * time.Second
	answerTime   = 10 * time.Second
	// The pause before a new connection doubles, until one has lasted steadyTime.
	minPause, maxPause = 100 * time.Millisecond, 5 * time.Second
	steadyTime         = time.Second
)

// A Subject is a WebSocket.
type Subject struct {
	subject.Passive
	subject.Options
	URL *url.URL
	// Name is the URL as it may be printed.
	Name   string
	Header http.Header
	// Send is sent once for each connection.
	Send []string
	// A Grace of 0 has no end.
	Grace    time.Duration
	QuietEOF bool

	feed     *subject.Feed
	splitter *line.Splitter
	// heard counts the pieces of messages, and busy says that one is being dealt with.
	heard  atomic.Int64
	busy   atomic.Bool
	missed bool
}

// Watch reads messages, through any outage that is shorter than the grace.
func (s *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	s.feed, s.splitter = subject.NewFeed(sink, subject.FeedConfig{Options: s.Options}), line.NewSplitter()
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
	outcome := subject.Says(emit.Ended, "the server closed the connection")
	if s.AwaitsVerdict {
		outcome = subject.Says(emit.Unknown, "the server closed the connection without a verdict", result.Obstacles()...).Showing(result.Cause())
	}
	if outcome.Quiet = s.QuietEOF; s.QuietEOF {
		outcome.Evidence = nil
	}
	return outcome
}

// hopeless is a failure that another connection would meet too.
type hopeless struct{ error }

// read returns nil after a normal close.
func (s *Subject) read(ctx context.Context) error {
	pause, failingSince := minPause, time.Now()
	for retried := false; ; retried = true {
		connection, err := s.connect(ctx)
		if err == nil {
			began, heard := time.Now(), s.heard.Load()
			if err = s.listen(ctx, connection); websocket.CloseStatus(err) == websocket.StatusNormalClosure || websocket.CloseStatus(err) == websocket.StatusNoStatusRcvd {
				return nil
			}
			s.missed = true
			if time.Since(began) >= steadyTime {
				pause = minPause
			}
			if time.Since(began) >= steadyTime || s.heard.Load() > heard {
				failingSince, retried = time.Now(), false
			}
		}
		problem := s.Name + ": " + endpoint.Reason(err)
		switch outage := time.Since(failingSince); {
		case errors.As(err, new(hopeless)):
			return errors.New(problem)
		case retried && s.Grace > 0 && outage >= s.Grace:
			return fmt.Errorf("no connection for %s; %s", emit.Duration(outage), problem)
		}
		open := s.feed.WithLock(func(feed *subject.LockedFeed) {
			feed.SetObstacles([]string{"no connection to " + problem})
			feed.SetBehind(true)
			if s.missed {
				feed.Note("the connection dropped; messages may be missed", false)
			}
		})
		s.missed = false
		if wait := min(pause, max(cmp.Or(s.Grace, pause)-time.Since(failingSince), minPause)); !open || !subject.Sleep(ctx, wait) {
			return ctx.Err()
		}
		pause = min(2*pause, maxPause)
	}
}

func (s *Subject) connect(ctx context.Context) (*websocket.Conn, error) {
	limited, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	client := endpoint.NewClient(endpoint.VerifyAll)
	// A redirect would take the headers, which may be secrets, to another server.
	client.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		if next.URL.Host != s.URL.Host {
			return http.ErrUseLastResponse
		}
		return nil
	}
	connection, response, err := websocket.Dial(limited, s.URL.String(), &websocket.DialOptions{HTTPClient: client, HTTPHeader: s.Header, Host: s.Header.Get("Host")})
	switch _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); {
	case untrusted:
		return nil, hopeless{errors.New(endpoint.Reason(err))}
	case err != nil && response != nil && (response.StatusCode >= 500 || response.StatusCode == http.StatusTooManyRequests):
		return nil, errors.New("HTTP " + response.Status)
	case err != nil && response != nil:
		return nil, hopeless{errors.New("HTTP " + response.Status + ", not a WebSocket")}
	case err != nil:
		return nil, err
	}
	connection.SetReadLimit(maxMessage)
	return connection, nil
}

func (s *Subject) listen(ctx context.Context, connection *websocket.Conn) error {
	defer connection.CloseNow() //nolint:errcheck // It has failed or ended already.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.feed.WithLock(func(feed *subject.LockedFeed) {
		feed.SetObstacles(nil)
		feed.Reconnected()
	})
	go func() { cancel(s.speak(ctx, connection)) }()
	for {
		kind, message, err := connection.Reader(ctx)
		if err == nil {
			err = s.take(kind, message)
		}
		switch {
		case errors.Is(err, websocket.ErrMessageTooBig):
			return hopeless{fmt.Errorf("a message is larger than %d MiB", maxMessage>>20)}
		case websocket.CloseStatus(err) == websocket.StatusPolicyViolation:
			return hopeless{err}
		case err != nil && websocket.CloseStatus(err) < 0 && ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return err
		}
	}
}

// take passes on one message. Of one that is cut short, the last line is dropped.
func (s *Subject) take(kind websocket.MessageType, message io.Reader) error {
	if s.heard.Add(1); kind != websocket.MessageText {
		s.feed.WithLock(func(feed *subject.LockedFeed) { feed.NoteOnce("binary messages are skipped") })
		_, err := io.Copy(io.Discard, message)
		return err
	}
	s.splitter.Restart()
	take := func(text line.Text) bool {
		s.busy.Store(true)
		defer s.busy.Store(false)
		s.heard.Add(1)
		text.Unfinished = nil
		return s.feed.WithLock(func(feed *subject.LockedFeed) { feed.Take("", text) })
	}
	if err := line.Drain(message, s.splitter, take); err != io.EOF { //nolint:errorlint // A wrapped EOF is the connection's end.
		return err
	}
	take(line.TextOf(s.splitter, s.splitter.Flush()))
	return nil
}

// speak sends the opening messages, and then pings until the peer is dead.
func (s *Subject) speak(ctx context.Context, connection *websocket.Conn) error {
	for _, message := range s.Send {
		// The reading finds out what is wrong.
		_ = connection.Write(ctx, websocket.MessageText, []byte(message))
	}
	// A short grace asks for a dead peer to be found soon.
	interval := min(pingInterval, max(cmp.Or(s.Grace, pingInterval), time.Second))
	for subject.Sleep(ctx, interval) {
		heard := s.heard.Load()
		limited, cancel := context.WithTimeout(ctx, min(answerTime, 2*interval))
		err := connection.Ping(limited)
		if cancel(); errors.Is(err, context.DeadlineExceeded) && heard == s.heard.Load() && !s.busy.Load() {
			return errors.New("no answer to a ping")
		}
	}
	return ctx.Err()
}
