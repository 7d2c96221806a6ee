package tests

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// The test binary is also the small server that these tests run, so that they need nothing but Go.
// It reads its page once. A page that starts with "panic" makes it crash, and one with "500" gives that status.
func init() {
	if len(os.Args) != 4 || os.Args[1] != "serve" {
		return
	}
	page, _ := os.ReadFile(os.Args[3])
	if strings.HasPrefix(string(page), "panic") {
		panic(string(page))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+os.Args[2])
	if err != nil {
		fmt.Println("error:", err)
		os.Exit(1)
	}
	fmt.Printf("docs at http://localhost:1/, and serving at http://%s/\n", listener.Addr())
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if strings.HasPrefix(string(page), "500") {
			fmt.Printf("ERROR in the request: %s\n", page)
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = w.Write(page)
	})}
	panic(server.Serve(listener))
}

// withServer puts "serve PORT FILE" on the PATH, and returns a free port.
func (b *box) withServer() (port string) {
	b.Helper()
	self, err := os.Executable()
	b.must(err)
	b.program("serve", "exec '"+self+`' serve "$@"`)
	return b.freePort()
}

// stranger starts a server that is no job, in the folder elsewhere.
func (b *box) stranger(port string) (description string) {
	b.Helper()
	b.write("elsewhere/page", "hello")
	r := b.shell("cd elsewhere; exec serve " + port + " page")
	r.await("serving")
	return "pid " + r.pid() + " ("
}

func TestTakenPortNamesItsHolder(t *testing.T) {
	b := newBox(t)
	port := b.withServer()
	holder := b.stranger(port)
	described := []string{"port " + port + " is held by " + holder, "serve " + port + " page) in ", "/elsewhere, started "}
	b.job("serve "+port+" page", "--port", port).wait().is("UNKNOWN", 3).has("not started").has(described...)
	b.job("serve "+port+" page").wait().is("FAILED", 1).has("address already in use").has(described...)

	port = b.freePort()
	b.job("serve "+port+" page", "--name", "first", "--done", "serving").wait().is("DONE", 0)
	b.job("serve "+port+" page").wait().is("FAILED", 1).has("held by the job first", "evt stop first-")
	b.job("serve "+port+" page", "--port", port).wait().is("UNKNOWN", 3).has("held by the job first")
}

func TestWrongPortIsStalled(t *testing.T) {
	b := newBox(t)
	port := b.withServer()
	b.job("serve "+port+" page", "--name", "web", "--port", b.freePort()).wait().is("STALLED", 4).has("another port", "the job listens on port "+port)
	b.run("jobs").has("stalled")
	b.run("check", "web", "-t", "5").is("PENDING", 6).has("connection refused", "the job listens on port "+port)
}

func TestPortThatIsServedFromOutsideTheJob(t *testing.T) {
	b := newBox(t)
	port := b.withServer()
	b.detach("web", "--port", port)
	holder := b.stranger(port)
	b.run("wait", "web").is("DONE", 0).has("served from outside the job, by " + holder)
	b.run("check", "web").is("DONE", 0).has("served from outside the job, by " + holder)
}

func TestDaemonOfTheJobIsNoStranger(t *testing.T) {
	b := newBox(t)
	b.needLinux()
	port := b.withServer()
	b.job("(setsid serve "+port+" page &); exec sleep 600", "--name", "web", "--port", port).wait().is("DONE", 0).lacks("outside")
	b.run("check", "web").is("DONE", 0).lacks("outside")
}

func TestPathAloneUsesThePrintedURL(t *testing.T) {
	b := newBox(t)
	b.withServer()
	r := b.job("serve 0 page", "--name", "web", "--http", "/health?token=hunter2").wait()
	r.is("DONE", 0).has("DONE: http://127.0.0.1:", "/health answers", "evt check web").lacks("hunter2", "evt wait")
	b.run("check", "web").is("DONE", 0).has("/health answers")
	b.run("wait", "web", "--http", "/other").is("DONE", 0).has("/other answers")
	say := b.speaker("other", "--http", "/")
	b.run("check", "other", "-t", "3").is("PENDING", 6).has("no local URL")
	say("echo http://0.0.0.0:1/")
	b.awaitLog("other", "http")
	b.run("check", "other", "-t", "3").is("PENDING", 6).has("does not listen at http://localhost:1")
	b.run("wait", "--http", "/health").refused("http://localhost:3000/health")
}
