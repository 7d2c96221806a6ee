package ws

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"evt/internal/sys/endpoint"
	"evt/internal/text/field"
	"evt/internal/text/line"
	"evt/internal/watch/subject"
)

const (
	// maxMessage is far above real use. Only a line of it, or one JSON document, is held at a time.
	maxMessage = 256 << 20
	// A peer is dead if it sends nothing, not even a pong, within answerTime of a ping.
	pingInterval = 15 * time.Second
	answerTime   = 10 * time.Second
)

func (s *Subject) connect(ctx context.Context) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	options := &websocket.DialOptions{
		HTTPClient:   newClient(),
		HTTPHeader:   s.Header,
		Host:         s.Header.Get("Host"),
		Subprotocols: subprotocols(s.Header),
	}
	connection, response, err := websocket.Dial(ctx, s.URL.String(), options)
	switch {
	case err == nil:
		connection.SetReadLimit(maxMessage)
		return connection, nil
	case endpoint.BadCertificate(err), endpoint.Denied(err):
		return nil, hopeless{errors.New(endpoint.Reason(err))}
	case response == nil:
		return nil, err
	case response.StatusCode >= 500, response.StatusCode == http.StatusTooManyRequests:
		return nil, errors.New("HTTP " + response.Status)
	case response.StatusCode == http.StatusSwitchingProtocols:
		// The library's error may quote a subprotocol, which is where some servers take a token.
		return nil, hopeless{errors.New("the server's handshake is wrong, or names a subprotocol that was not offered")}
	}
	return nil, hopeless{errors.New("HTTP " + response.Status + ", not a WebSocket")}
}

// newClient returns a client that does not take the headers, which may be secrets, to another server.
func newClient() *http.Client {
	client := endpoint.NewClient(endpoint.VerifyAll)
	usualCheck := client.CheckRedirect
	client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		first := earlier[0].URL
		if next.URL.Host != first.Host || first.Scheme == "https" && next.URL.Scheme != "https" {
			return http.ErrUseLastResponse
		}
		return usualCheck(next, earlier)
	}
	return client
}

// subprotocols returns those that the headers offer. The library accepts no other in the answer.
func subprotocols(header http.Header) []string {
	offered := strings.Join(header.Values("Sec-WebSocket-Protocol"), ",")
	return strings.Fields(strings.ReplaceAll(offered, ",", " "))
}

// listen takes messages until the connection ends.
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
		err := s.readMessage(ctx, connection)
		switch {
		case err == nil:
		case errors.Is(err, websocket.ErrMessageTooBig):
			return hopeless{fmt.Errorf("a message is larger than %d MiB", maxMessage>>20)}
		case ctx.Err() != nil && !errors.As(err, new(websocket.CloseError)):
			return context.Cause(ctx)
		default:
			return err
		}
	}
}

func (s *Subject) readMessage(ctx context.Context, connection *websocket.Conn) error {
	kind, message, err := connection.Reader(ctx)
	if err != nil {
		return err
	}
	s.heard.Add(1)
	if kind == websocket.MessageText {
		return s.readText(message)
	}
	s.feed.WithLock(func(feed *subject.LockedFeed) { feed.NoteOnce("binary messages are skipped") })
	_, err = io.Copy(io.Discard, message)
	return err
}

// readText passes on the lines of one message. Of one that is cut short, the last line is dropped.
func (s *Subject) readText(message io.Reader) error {
	var document field.Document
	conditional := len(s.Select.Conditions()) > 0
	take := func(text line.Text) bool {
		s.heard.Add(1)
		if conditional && !text.Cut && document.Hold(text.Block) {
			return true
		}
		conditional = false
		text.Unfinished = nil
		return s.pass(func(feed *subject.LockedFeed) {
			if held := document.Release(); held != nil {
				feed.Take("", linesOf(held))
			}
			feed.Take("", text)
		})
	}
	s.splitter.Restart()
	err := line.Drain(message, s.splitter, take)
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is the connection's end.
		err = nil
		take(line.TextOf(s.splitter, s.splitter.Flush()))
	}
	if !conditional {
		return err
	}
	whole := document.OneLine()
	held := linesOf(document.Release())
	s.pass(func(feed *subject.LockedFeed) {
		switch {
		case whole != nil:
			feed.TakeDocument("", held, whole)
		case err == nil:
			feed.Take("", held)
		default:
			// In half a document, "phase": "Done" may be of any of its parts.
			held.Unproven = true
			feed.Take("", held)
		}
	})
	return err
}

func linesOf(blocks [][]byte) line.Text {
	block := bytes.Join(blocks, nil)
	return line.Text{Block: block, Raw: block}
}

// pass hands text to the feed. A slow reader of evt's output may hold that up, and no pong is read meanwhile.
func (s *Subject) pass(work func(*subject.LockedFeed)) bool {
	s.busy.Store(true)
	defer s.busy.Store(false)
	return s.feed.WithLock(work)
}

// speak sends the opening messages, and then pings until the peer is dead.
func (s *Subject) speak(ctx context.Context, connection *websocket.Conn) error {
	for _, message := range s.Send {
		// The reading finds out what is wrong.
		_ = connection.Write(ctx, websocket.MessageText, []byte(message))
	}
	interval := pingInterval
	if s.Grace > 0 {
		// A short grace asks for a dead peer to be found soon.
		interval = min(pingInterval, max(s.Grace, time.Second))
	}
	for subject.Sleep(ctx, interval) {
		heard := s.heard.Load()
		limited, cancel := context.WithTimeout(ctx, min(answerTime, 2*interval))
		err := connection.Ping(limited)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) && heard == s.heard.Load() && !s.busy.Load() {
			return errors.New("no answer to a ping")
		}
	}
	return ctx.Err()
}
