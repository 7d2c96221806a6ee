package tests

import (
	"fmt"
	"testing"
)

// greenCommit stands in for git and gh: HEAD, and any pull request, passed long ago.
func (b *box) greenCommit() {
	b.Helper()
	b.program("git", `case $1 in remote) echo origin git@github.localhost:acme/shop ;; rev-parse) echo 1234abc ;; esac`)
	b.program("gh", `case $1 in
repo) echo '{"url": "http://github.localhost/acme/shop"}' ;;
api) printf 'HTTP/2.0 200 OK\nDate: Mon, 02 Mar 2026 10:00:00 GMT\r\n\r\n'
  case "$*" in
  *'pulls?'* | *rules/*) echo '[]' ;;
  *) echo '{"full_name": "acme/shop", "sha": "1234abc", "number": 7, "state": "closed", "head": {"sha": "1234abc"},
    "workflow_runs": [{"id": 1, "name": "CI", "event": "push", "status": "completed", "conclusion": "success"}]}' ;;
  esac ;;
*) echo pass SUCCESS build ;;
esac`)
}

func TestCIGivesOneVerdict(t *testing.T) {
	b := newBox(t)
	b.greenCommit()
	b.run("ci").is("DONE", 0).has("acme/shop at 1234abc: 1 check passed")
	b.run("ci", "-d", "7").is("STARTED", 0)
	b.run("wait").is("DONE", 0).has("acme/shop#7 at 1234abc")
	b.run("ci", "--json").has(`"type":"done"`)
}

func TestCIRefusesWhatNamesNoCommit(t *testing.T) {
	b := newBox(t)
	b.greenCommit()
	b.program("git", `[ $1 = rev-parse ] || echo origin git@github.localhost:acme/shop`)
	b.run("ci").refused("there is no commit here")
	b.run("ci", "../../user").refused("is no pull request's number")
	b.run("ci", "--", "--all").refused("is no pull request's number")
	b.run("ci", "http://github.localhost/acme/shop/issues/7").refused("give the URL of a pull request")
}

func TestCIWithoutGH(t *testing.T) {
	b := newBox(t)
	b.env = append(b.env, "PATH="+b.dir)
	b.run("ci").refused("needs gh", "gh auth login")
}

func TestCIEndsWhileGHHangs(t *testing.T) {
	b := newBox(t)
	b.greenCommit()
	b.program("gh", "echo $$ >gh.pid; exec sleep 600")
	watch := b.start("ci")
	gh := b.processesIn("gh.pid", 1)
	watch.stop().has("GitHub has not answered yet")
	b.awaitGone(gh)
	b.run("ci", "-t", "0.2").is("EXPIRED", 124)
}

func TestCIMasksTheErrorOfGH(t *testing.T) {
	b := newBox(t)
	b.greenCommit()
	b.program("gh", "echo HTTP 403 from http://me:hunter2@127.0.0.1:3128 >&2; exit 1")
	b.run("ci").is("UNKNOWN", 3).has("HTTP 403").lacks("hunter2")
}

// A watch that runs as a job has already picked its lines.
func TestAJobThatIsEvtPassesItsEventOnAsItIs(t *testing.T) {
	b := newBox(t)
	var log string
	for i := range 60 {
		name := fmt.Sprintf("%c%c", 'a'+i/26, 'a'+i%26)
		log += fmt.Sprintf("--- FAIL: Test%[1]s (0.00s)\n    %[1]s_test.go:9: no %[1]s\n%[2]s", name, numbered("noise %d", 1, 20))
	}
	b.write("log", log+"FAIL\n")
	b.run("run", "--name", "outer", "--", "evt", "run", "--name", "inner", "--", "sh", "-c", "cat log; exit 1").is("FAILED", 1).
		has("--- FAIL: Testaa", "\n(… 60 tests failed").lacks("> (…").shows(b.run("wait", "inner").lines())
}
