package ready

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// scripted returns a check that gives each of errs in turn, and then holds.
func scripted(name string, errs ...error) Check {
	try := func(context.Context) result {
		if len(errs) == 0 {
			return result{}
		}
		err := errs[0]
		errs = errs[1:]
		return result{err: err}
	}
	return Check{Name: name, Sign: name + " holds", try: try}
}

var errNotYet = errors.New("not yet")

func TestAllChecksMustHoldSeveralRoundsInARow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		checks := Checks{scripted("a", errNotYet), scripted("b", errNotYet, nil, errNotYet)}
		var told []string
		checks.Repeat(t.Context(), 2, func(round Round) bool {
			told = append(told, strings.Join(round.Obstacles, ", ")+round.Signs)
			return !round.Holds()
		})
		const once = "the checks hold, but not yet 2 times in a row"
		if want := []string{"a: not yet, b: not yet", once, "b: not yet", once, "a holds, and b holds"}; !slices.Equal(told, want) {
			t.Errorf("got %q", told)
		}
	})
}

func TestThePauseGrowsToABound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var times []time.Time
		Checks{scripted("a")}.Repeat(ctx, 1, func(Round) bool {
			times = append(times, time.Now())
			return true
		})
		n := len(times)
		if first, last := times[1].Sub(times[0]), times[n-1].Sub(times[n-2]); first != minPause || last != maxPause {
			t.Errorf("the pauses go from %v to %v", first, last)
		}
	})
}

func TestACheckThatHangsIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hangs, _ := Command("sleep 1000", func(ctx context.Context, _ string) error {
			<-ctx.Done()
			return ctx.Err()
		})
		checks := Checks{hangs, scripted("b")}
		start := time.Now()
		if round := checks.Try(t.Context()); time.Since(start) != answerTime || !slices.Equal(round.Obstacles, []string{"--ready sleep: no answer in time"}) {
			t.Errorf("got %+v after %v", round, time.Since(start))
		}
		if holding := checks.Holding(); holding.Signs() != "b holds" {
			t.Errorf("got %q", holding.Signs())
		}
	})
}

func TestARoundSaysThatAConnectionIsDenied(t *testing.T) {
	t.Parallel()
	denied := &net.OpError{Op: "dial", Err: os.NewSyscallError("socket", syscall.EPERM)}
	if round := (Checks{scripted("a", denied)}).Try(t.Context()); !round.Denied || round.Refused {
		t.Errorf("got %+v", round)
	}
}

func TestAPortMustKeepItsConnection(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		serve func(*net.TCPConn)
		holds bool
	}{
		"it waits for a request": {func(c *net.TCPConn) { _, _ = io.Copy(io.Discard, c) }, true},
		"it greets and closes":   {func(c *net.TCPConn) { _, _ = io.WriteString(c, "220 ready\r\n") }, true},
		"it closes at once":      {func(*net.TCPConn) {}, false},
		"it resets at once":      {func(c *net.TCPConn) { _ = c.SetLinger(0) }, false},
	} {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		go func() {
			for {
				connection, err := listener.AcceptTCP()
				if err != nil {
					return
				}
				c.serve(connection)
				_ = connection.Close()
			}
		}()
		check, err := Port(listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		// On a loaded machine the server may be slow to hang up.
		asWanted := func(int) bool { return Checks{check}.Try(t.Context()).Holds() == c.holds }
		if !slices.ContainsFunc(make([]int, 10), asWanted) {
			t.Errorf("%s: want %v", name, c.holds)
		}
	}
}

func TestAWrongPortIsRefused(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "0", "65536", "http", "db:", "::1", "http://localhost:3000", "me@db:5432"} {
		if _, err := Port(text); err == nil {
			t.Errorf("%q is taken", text)
		}
	}
}

func TestAURLIsAskedAsABrowserWould(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Referer() != "" {
			t.Errorf("another server was told %s", r.Referer())
		}
	}))
	defer other.Close()
	pages := http.NewServeMux()
	pages.HandleFunc("/cookie", func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("session"); err != nil {
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "1"})
			http.Redirect(w, r, "/cookie", http.StatusFound)
		}
	})
	pages.HandleFunc("/html", func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Header.Get("Accept"), "text/html") {
			w.WriteHeader(http.StatusNotFound)
		}
	})
	pages.HandleFunc("/folder/", func(http.ResponseWriter, *http.Request) {})
	pages.HandleFunc("/private", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	pages.HandleFunc("/busy", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	pages.Handle("/app", http.RedirectHandler("/html?token=secret", http.StatusFound))
	pages.Handle("/away", http.RedirectHandler(other.URL+"/login?token=secret", http.StatusFound))
	pages.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	server := httptest.NewTLSServer(pages)
	defer server.Close()

	for path, c := range map[string]struct {
		says    string
		refused bool
	}{
		"/cookie":  {says: " answers"},
		"/html":    {says: " answers"},
		"/folder":  {says: " answers"},
		"/app":     {says: " answers (redirected to /html)"},
		"/away":    {says: " answers (redirected to " + other.URL + "/login)"},
		"/busy":    {says: ": HTTP 503 Service Unavailable"},
		"/private": {says: ": HTTP 401 Unauthorized", refused: true},
		"/missing": {says: ": HTTP 404 Not Found", refused: true},
		"/loop":    {says: ": too many redirects", refused: true},
	} {
		check, err := URL(server.URL + path + "?key=secret")
		if err != nil {
			t.Fatal(err)
		}
		round := Checks{check}.Try(t.Context())
		if round.Signs+strings.Join(round.Obstacles, "") != server.URL+path+c.says || round.Refused != c.refused {
			t.Errorf("%s: got %+v", path, round)
		}
	}
}

func TestWhichChecksShareAPort(t *testing.T) {
	t.Parallel()
	port, _ := Port("3000")
	command, _ := Command("true", RunLocal)
	for text, want := range map[string]bool{
		"http://localhost:3000/health": true, "https://127.0.0.1:3000": true, "http://[::1]:3000": true,
		"http://localhost/3000": false, "http://127.0.0.2:3000": false, "http://app.localhost:3000": false,
	} {
		if check, _ := URL(text); check.SamePort(port) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
	if command.SamePort(command) {
		t.Error("a command has a port")
	}
}

func TestConfirmingTakesTheShortestPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failedAt time.Time
		check := scripted("a", slices.Repeat([]error{errNotYet}, 100)...)
		Checks{check}.Repeat(t.Context(), 5, func(round Round) bool {
			if !round.Holds() && strings.HasPrefix(round.Obstacles[0], "a:") {
				failedAt = time.Now()
			}
			return !round.Holds()
		})
		if took := time.Since(failedAt); took != maxPause+4*minPause {
			t.Errorf("five rounds took %v", took)
		}
	})
}
