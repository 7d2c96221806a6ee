package tests

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAllChecksAndTheDoneLineAreNeeded(t *testing.T) {
	b := newBox(t)
	var status atomic.Int32
	status.Store(http.StatusServiceUnavailable)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); r.URL.Path == "/" && password == "hunter2" {
			http.Redirect(w, r, "/health", http.StatusFound)
		} else {
			w.WriteHeader(int(status.Load()))
		}
	}))
	defer server.Close()
	url := strings.Replace(server.URL, "//", "//me:hunter2@", 1)
	b.run("wait", "--http", url, "--port", server.Listener.Addr().String(), "-t", "0.5").is("EXPIRED", 124).has("HTTP 503").lacks("hunter2", "port ")
	b.job("echo ready; "+gated("web"), "--name", "web", "--http", url, "--done", "ready", "-t", "1.5").wait().is("EXPIRED", 124).has("HTTP 503")
	r := b.start("wait", "web")
	status.Store(http.StatusNoContent)
	r.wait().is("DONE", 0).lacks("hunter2")
	b.run("jobs", "--json").lacks("hunter2")
	for _, bad := range []string{"http://me:hunter2@[bad", "ftp://me:hunter2@host", "http://me:hunter2 x@host:0"} {
		b.run("wait", "--http", bad).lacks("hunter2").refused("URL")
	}
	b.job("echo 'OSError: taken'; exit 1", "--port", b.freePort()).wait().is("FAILED", 1).has("OSError")
	b.job("true", "--port", b.freePort()).wait().is("UNKNOWN", 3).has("before it was ready")

	if listener, err := net.Listen("tcp", "[::1]:0"); err == nil {
		defer listener.Close()
		b.run("wait", "--port", fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)).is("DONE", 0)
	}
}
