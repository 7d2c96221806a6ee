package tests

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// serveHTTP runs a web server on loopback until the test ends.
func (b *box) serveHTTP(handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	b.Cleanup(server.Close)
	return server
}

func TestReadyIsACheckLikeAPort(t *testing.T) {
	b := newBox(t)
	const check = "PASSWORD=hunter2 cat up"
	b.run("run", "-d", "--name", "db", "--ready", check, "--", "sleep", "600").is("STARTED", 0)
	r := b.start("wait", "db")
	alone := b.start("wait", "--ready", "test -e up")
	b.write("up", "")
	r.wait().is("DONE", 0).has("the --ready command succeeds", "evt check db").lacks("hunter2")
	alone.wait().is("DONE", 0).has("--ready test succeeds")
	b.run("wait", "db", "--ready", "true").is("DONE", 0).has("--ready true succeeds")
	b.run("jobs", "--json").lacks("hunter2")
	b.run("run", "--ready", check, "--", "touch", "ran").is("UNKNOWN", 3).has("already", "not started")
	b.run("run", "--ready", "echo no answer; false", "--", "true").is("UNKNOWN", 3).has("before it was ready", "exit 1: no answer")
	b.run("run", "--ready", "curl 'open", "--", "touch", "ran").refused("--ready")
	b.run("run", "--ready", "", "--", "touch", "ran").refused("--ready")
	if b.bash("test -e ran").exit == 0 {
		t.Error("a job was started")
	}
}

func TestAReadyCommandEndsWithItsJob(t *testing.T) {
	b := newBox(t)
	b.run("run", "-d", "--name", "db", "--ready", "test -e up && { echo $$ >check.pid; exec sleep 600; }", "--", "sh", "-c", "touch up; exec sleep 600").is("STARTED", 0)
	check := b.processesIn("check.pid", 1)
	b.run("stop", "db").is("DONE", 0)
	b.awaitGone(check)
}

func TestAPortThatHangsUpIsNotReady(t *testing.T) {
	b := newBox(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	defer listener.Close()
	// It is a forwarder with no server behind it, until it has been tried three times.
	var tries atomic.Int32
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			if tries.Add(1) > 3 {
				_, _ = io.WriteString(connection, "hello")
			}
			_ = connection.Close()
		}
	}()
	// A loaded machine may be slow to hang up once, but not three times in a row.
	b.run("wait", "--port", listener.Addr().String(), "--confirm", "3").is("DONE", 0)
	if tries.Load() <= 3 {
		t.Errorf("DONE after %d tries", tries.Load())
	}
}

func TestHTTPTakesASelfSignedCertificateAndACookieRedirect(t *testing.T) {
	b := newBox(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("session"); err != nil || r.URL.Path != "/login" {
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "1", Secure: true})
			http.Redirect(w, r, "/login?next=secret", http.StatusFound)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	b.run("wait", "--http", server.URL).is("DONE", 0).has("redirected to /login").lacks("secret")
}

func TestHTTPUsesNoProxyForThisMachine(t *testing.T) {
	b := newBox(t)
	var asked atomic.Int32
	proxy := b.serveHTTP(func(http.ResponseWriter, *http.Request) { asked.Add(1) })
	b.env = append(b.env, "HTTP_PROXY="+proxy.URL)
	failing := b.serveHTTP(func(w http.ResponseWriter, _ *http.Request) {
		b.append("asked", "\n")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	for _, host := range []string{"app.localhost", "LOCALHOST.", "0.0.0.0"} {
		b.write("asked", "")
		r := b.start("wait", "--http", strings.Replace(failing.URL, "127.0.0.1", host, 1))
		b.until("two requests", func() bool { return len(b.read("asked")) >= 2 || !r.alive() })
		r.stop()
	}
	if asked.Load() > 0 {
		t.Error("the proxy was asked")
	}
	// This address is reserved for documentation, and only the proxy hears of it.
	b.run("wait", "--http", "http://203.0.113.77/").is("DONE", 0)
}

func TestAPortThatAnotherJobAwaitsIsBusy(t *testing.T) {
	b := newBox(t)
	port := b.freePort()
	b.write("one/.git", "")
	b.write("two/.git", "")
	start := func(project, check string) *running {
		return b.shell("cd " + project + " && exec evt run -d --name web " + check + " -- sleep 600")
	}
	// They start at once, so either may win.
	runs := []*running{start("one", "--port "+port), start("two", "--http http://127.0.0.1:"+port+"/")}
	winner := runs[0].wait()
	loser := runs[1].wait()
	if winner.exit != 0 {
		winner, loser = loser, winner
	}
	winner.is("STARTED", 0)
	loser.is("UNKNOWN", 3).has("the job web in ", "still waiting to open port "+port, "not started")

	_, advice, _ := strings.Cut(loser.stdout, "evt stop ")
	b.run("stop", strings.TrimSpace(advice)).is("DONE", 0)
	b.run("run", "-d", "--name", "third", "--port", port, "--", "sleep", "600").is("STARTED", 0)
}
