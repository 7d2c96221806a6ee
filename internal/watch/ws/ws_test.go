package ws

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"evt/emit"
	"evt/internal/text/field"
	"evt/internal/text/match"
	"evt/internal/text/scan"
	"evt/internal/watch"
	"evt/internal/watch/outbox"
	"evt/internal/watch/subject"
)

// patience is used up only by a test that fails.
const patience = time.Minute

// A session is what a server does with one connection.
type session func(ctx context.Context, connection *websocket.Conn)

// serve returns a Subject for a server that treats every connection alike.
func serve(t *testing.T, options *websocket.AcceptOptions, each session) *Subject {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if connection, err := websocket.Accept(w, r, options); err == nil {
			each(t.Context(), connection)
			_ = connection.CloseNow()
		}
	}))
	t.Cleanup(server.Close)
	return subjectAt(server)
}

func subjectAt(server *httptest.Server) *Subject {
	address := &url.URL{Scheme: "ws", Host: server.Listener.Addr().String()}
	return &Subject{URL: address, Header: http.Header{}, Options: subject.Options{Select: scan.Options{All: true}}}
}

// sayAndClose sends messages, and then closes with a code.
func sayAndClose(code websocket.StatusCode, messages ...string) session {
	return func(ctx context.Context, connection *websocket.Conn) {
		for _, message := range messages {
			_ = connection.Write(ctx, websocket.MessageText, []byte(message))
		}
		_ = connection.Close(code, "because")
	}
}

func output(s *Subject, timeout time.Duration) string {
	var out bytes.Buffer
	watch.Run(watch.Config{
		Subjects:      []subject.Subject{s},
		Timeout:       timeout,
		AwaitsVerdict: s.AwaitsVerdict,
		Outbox:        outbox.Config{Output: &out, Format: emit.Format{Locate: scan.Locator(s.Select)}},
	})
	return out.String()
}

func TestAnExpiryIsNoDrop(t *testing.T) {
	t.Parallel()
	for range 20 {
		s := serve(t, nil, func(ctx context.Context, connection *websocket.Conn) { <-connection.CloseRead(ctx).Done() })
		if got := output(s, 30*time.Millisecond); !strings.HasPrefix(got, "EXPIRED") || strings.Contains(got, "no connection to") {
			t.Fatalf("got %q", got)
		}
	}
}

func TestASubprotocolIsOffered(t *testing.T) {
	t.Parallel()
	s := serve(t, &websocket.AcceptOptions{Subprotocols: []string{"graphql-ws"}}, func(ctx context.Context, connection *websocket.Conn) {
		sayAndClose(websocket.StatusNormalClosure, "speaking "+connection.Subprotocol())(ctx, connection)
	})
	s.Header.Add("sec-websocket-protocol", "mqtt, graphql-ws")
	if got := output(s, patience); !strings.HasPrefix(got, "speaking graphql-ws\nENDED") {
		t.Errorf("got %q", got)
	}
}

func TestAServerThatGreetsAndThenRefusesIsAnOutage(t *testing.T) {
	t.Parallel()
	for code, retried := range map[websocket.StatusCode]bool{4401: false, 3003: false, 1008: false, 4000: true, 1011: true} {
		var connections atomic.Int32
		s := serve(t, nil, func(ctx context.Context, connection *websocket.Conn) {
			connections.Add(1)
			sayAndClose(code, "hello")(ctx, connection)
		})
		s.Grace = 200 * time.Millisecond
		got := output(s, patience)
		if want := (closeError{Code: code, Reason: "because"}).Error(); !strings.Contains(got, "UNKNOWN") || !strings.Contains(got, want) {
			t.Errorf("%d: got %q", code, got)
		}
		if retried != (connections.Load() > 1) {
			t.Errorf("%d: %d connections", code, connections.Load())
		}
	}
}

func TestAServerThatRestartsIsFollowed(t *testing.T) {
	t.Parallel()
	var connections atomic.Int32
	s := serve(t, nil, func(ctx context.Context, connection *websocket.Conn) {
		code := websocket.StatusServiceRestart
		if connections.Add(1) == 4 {
			code = websocket.StatusNormalClosure
		}
		sayAndClose(code, "hello")(ctx, connection)
	})
	s.Grace = time.Millisecond
	if got := output(s, patience); strings.Count(got, "hello") != 4 || !strings.Contains(got, "may be missed") || !strings.Contains(got, "ENDED") {
		t.Errorf("got %q", got)
	}
}

func TestAMessageThatIsOneDocumentIsTestedAsAWhole(t *testing.T) {
	t.Parallel()
	const message = "{\r\n  \"job\": {\r\n    \"phase\": \"Done\",\r\n    \"errors\": 2\r\n  }\r\n}"
	test := func(pattern, expression string) scan.Test {
		var test scan.Test
		if pattern != "" {
			test.Patterns = match.MustParse(pattern)
		}
		if expression != "" {
			condition, err := field.Parse(expression, false)
			if err != nil {
				t.Fatal(err)
			}
			test.Conditions = []*field.Condition{condition}
		}
		return test
	}
	for name, c := range map[string]struct {
		done, failed scan.Test
		want         string
	}{
		"by its paths":                  {done: test("", "job.phase == done and job.errors > 1"), want: `{"job": {"phase": "Done","errors": 2}}` + "\nDONE"},
		"not by its parts":              {done: test("", "phase == done"), want: "phase never appeared, but job.phase did"},
		"patterns still see its lines":  {done: test(`^ +"phase"`, ""), failed: test("", "job.errors > 2"), want: "DONE"},
		"and it beats a line that fits": {done: test("Done", ""), failed: test("", "job.errors > 0"), want: "FAILED"},
	} {
		s := serve(t, nil, sayAndClose(websocket.StatusNormalClosure, "plain\nlines", `{"n": 1}`, message))
		s.Options = subject.Options{Select: scan.Options{Done: c.done, Failed: c.failed}, AwaitsVerdict: true}
		if got := output(s, patience); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestHeadersAreNotTakenToAnotherServer(t *testing.T) {
	t.Parallel()
	other := serve(t, nil, func(context.Context, *websocket.Conn) { t.Error("the redirect was followed") })
	server := httptest.NewServer(http.RedirectHandler("http://"+other.URL.Host, http.StatusFound))
	defer server.Close()
	if got := output(subjectAt(server), patience); !strings.Contains(got, "302 Found, not a WebSocket") {
		t.Errorf("got %q", got)
	}
}
