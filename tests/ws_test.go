package tests

import (
	"context"
	"encoding/pem"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
)

// A session is one connection, as the server has it.
type session struct {
	*websocket.Conn
	ctx context.Context
}

func (s session) say(text string) { _ = s.Write(s.ctx, websocket.MessageText, []byte(text)) }

// socket serves each connection with the next of sessions, and then refuses.
func (b *box) socket(secure bool, sessions ...func(session)) string {
	var served atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer token":
			w.WriteHeader(http.StatusUnauthorized)
		case int(served.Add(1)) > len(sessions):
			w.WriteHeader(http.StatusBadGateway)
		default:
			if connection, err := websocket.Accept(w, r, nil); err == nil {
				sessions[served.Load()-1](session{connection, b.Context()})
				_ = connection.CloseNow()
			}
		}
	}))
	b.Cleanup(server.Close)
	if server.Config.ErrorLog = log.New(new(buffer), "", 0); secure {
		server.StartTLS()
		b.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	} else {
		server.Start()
	}
	return "ws" + strings.TrimPrefix(server.URL, "http")
}

func (b *box) ws(url string, flags ...string) result {
	b.Helper()
	return b.run(append([]string{"ws", url, "--header", "Authorization: Bearer token"}, flags...)...)
}

func TestWebSocket(t *testing.T) {
	for name, secure := range map[string]bool{"plain": false, "TLS": true} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			echo := func(s session) {
				_, hello, _ := s.Read(s.ctx)
				s.say("got " + string(hello))
			}
			url := b.socket(secure, echo, func(s session) {
				echo(s)
				pieces, _ := s.Writer(s.ctx, websocket.MessageText)
				for _, piece := range []string{"frag", strings.Repeat("m", 70_000), "ents\r\nsecond line"} {
					b.put(pieces, piece)
				}
				_, _ = pieces.Close(), s.Write(s.ctx, websocket.MessageBinary, []byte("binary data"))
				if s.CloseRead(s.ctx); s.Ping(s.ctx) == nil {
					s.say("pong came")
				}
				_ = s.Close(websocket.StatusNormalClosure, "")
			})
			if secure {
				b.needLinux()
				b.ws(url).is("UNKNOWN", 3).has("certificate")
				b.env = append(b.env, "SSL_CERT_FILE="+b.path("ca.pem"))
			}
			b.run("ws", strings.Replace(url, "//", "//me:hunter2@", 1)).is("UNKNOWN", 3).has("401").lacks("hunter2")
			b.ws(url, "--send", "hi", "--no-limits").is("ENDED", 0).has("may be missed", "binary messages").
				shows("got hi\ngot hi\nfrag" + strings.Repeat("m", 70_000) + "ents\nsecond line\npong came\n")
			b.ws(url, "--grace", "0.2").is("UNKNOWN", 3).has("502")
		})
	}
}

func TestWebSocketVerdicts(t *testing.T) {
	b := newBox(t)
	silent := func(s session) { <-s.ctx.Done() }
	deploy := func(s session) {
		s.say(`{"type": "build"}`)
		s.say(`{"type": "deploy"}`)
		_ = s.Close(websocket.StatusNormalClosure, "")
	}
	// A peer that is dead answers no ping.
	b.ws(b.socket(false, silent, deploy), "--grace", "1s", "--done-if", "type == deploy").is("DONE", 0).has("may be missed").shows(`{"type": "deploy"}` + "\n")
	b.ws(b.socket(false, deploy), "--done", "never").is("UNKNOWN", 3).has("closed")
	b.ws(b.socket(false, silent), "-t", "0.3").is("EXPIRED", 124)
}
