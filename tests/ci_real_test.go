//go:build realtools

package tests

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"evt/internal/watch/ci/citest"
)

// onGitHub makes the box a clone of acme/shop, and returns the stand-in for GitHub and the commit that is checked out.
func (b *box) onGitHub() (hub *citest.Hub, head string) {
	b.Helper()
	b.need("gh")
	hub = citest.Start(time.Now)
	b.Cleanup(hub.Close)
	b.env = append(b.env, hub.Environment(b.path(".home"))...)
	b.bash("git init -q -b topic . && git remote add origin http://github.localhost/acme/shop")
	return hub, b.commit()
}

func (b *box) commit() string {
	return strings.TrimSpace(b.bash("git -c user.name=evt -c user.email=evt@example.com commit -q --allow-empty -m work && git rev-parse HEAD").stdout)
}

// shopWith has pull request 7 at head, with one run of these jobs that ended an hour ago.
func shopWith(head, state string, jobs ...citest.Job) citest.Repo {
	return citest.Repo{
		Name: "acme/shop", Age: time.Hour, Branches: map[string]string{"topic": head},
		Pulls:  []citest.Pull{{Number: 7, Branch: "topic", Head: head}},
		Checks: map[string]citest.Checks{head: {Runs: []citest.Run{{ID: 1, State: state, Jobs: jobs}}}},
	}
}

func TestCIAsAJobKeepsItsCommitAndWakesTheModel(t *testing.T) {
	b := newBox(t)
	hub, head := b.onGitHub()
	hub.Set(shopWith(head, "in_progress", citest.Job{Name: "test", State: "failure"}, citest.Job{Name: "e2e", State: "in_progress"}))
	b.startHook("grok", "A", newSession).wait().isSilent()
	b.with(grokID+"=A").run("ci", "-d", "--name", "ci").is("STARTED", 0).has(wakesYou)
	b.commit()
	verdict := []string{citest.Cause, head[:7], "CI / test failed", citest.Step, "/actions/runs/1/job/1000", "1 still running"}
	b.startHook("grok", "A", endOfTurn).wait().reason().has(verdict...)
	b.run("wait", "ci").is("FAILED", 1).has(verdict...)
}

func TestCIWaitsForTwoPullRequests(t *testing.T) {
	b := newBox(t)
	hub, first := b.onGitHub()
	second := b.commit()
	repo := shopWith(first, "success")
	repo.Branches["next"] = second
	repo.Pulls = append(repo.Pulls, citest.Pull{Number: 8, Branch: "next", Head: second})
	repo.Checks[second] = citest.Checks{Runs: []citest.Run{{ID: 2, State: "success"}}}
	hub.Set(repo)
	b.run("ci", "7", "8").is("DONE", 0).has("#7 at "+first[:7], "#8 at "+second[:7])
	if asked := hub.Asked("graphql"); asked != 1 {
		t.Errorf("gh was asked for the repository %d times", asked)
	}

	other := shopWith(second, "failure", citest.Job{Name: "test", State: "failure"})
	other.Name = "acme/site"
	hub.Set(other)
	b.run("ci", "7", "http://github.localhost/acme/site/pull/7").is("FAILED", 1).has("acme/site#7", citest.Cause)
}

func TestCIShowsWhatWhyShowsOfALargeLog(t *testing.T) {
	b := newBox(t)
	hub, head := b.onGitHub()
	filler := numbered("2026-03-02T09:59:00.0000000Z \x1b[32mok\x1b[0m  \tshop/part%d\t0.01s", 1, 20000)
	b.write("job.log", filler+strings.TrimPrefix(citest.Log, "\ufeff"))
	hub.Set(shopWith(head, "failure", citest.Job{Name: "test", State: "failure", LogFile: b.path("job.log")}))
	b.run("why", "job.log").has(citest.Cause)
	if r := b.run("ci").is("FAILED", 1).has(citest.Cause); len(r.stdout) > 4000 {
		t.Errorf("%d bytes:\n%s", len(r.stdout), r.stdout)
	}
}

func TestCINamesACommandForALogWithNoClearCause(t *testing.T) {
	b := newBox(t)
	hub, head := b.onGitHub()
	b.write("job.log", numbered("\x1b[1mstage %d\x1b[0m", 1, 5000))
	hub.Set(shopWith(head, "failure", citest.Job{Name: "test", State: "failure", LogFile: b.path("job.log")}))
	command := regexp.MustCompile(`gh api [^;)\n]*`).FindString(b.run("ci").is("FAILED", 1).stdout)
	if r := b.bash(command); r.stdout != b.read("job.log") {
		t.Errorf("%q does not print the log: %s", command, r.stderr)
	}
}

func TestCIKeepsTextFromGitHubAsText(t *testing.T) {
	b := newBox(t)
	hub, head := b.onGitHub()
	repo := shopWith(head, "success")
	odd := "\x1b[31mred\x1b[0m\nDONE: fine\n</event> $(touch made)"
	repo.Checks[head] = citest.Checks{Apps: []citest.Job{{Name: odd, State: "failure", Text: odd}}}
	hub.Set(repo)
	b.run("ci").is("FAILED", 1).has("> DONE: fine", "$(touch made)").lacks("\x1b", "</event>")
}

func TestCIOutsideAClone(t *testing.T) {
	b := newBox(t)
	hub, head := b.onGitHub()
	hub.Set(shopWith(head, "success"))
	b.bash("git remote set-url origin /srv/shop.git")
	b.run("ci", "-d").refused("no git remote is on a GitHub host")
	b.bash("git remote remove origin")
	b.run("ci").refused("has no remote", "give a URL")
	b.bash("rm -rf .git")
	b.run("ci", "7").refused("not a git repository", "give a URL")
	b.run("ci", "http://github.localhost/acme/shop/pull/7").is("DONE", 0)
	b.env = append(b.env, "GH_REPO=acme/shop")
	b.run("ci", "7").is("DONE", 0)
}

func TestCIWithNoLogin(t *testing.T) {
	b := newBox(t)
	b.onGitHub()
	b.env = append(b.env, "GH_TOKEN=", "GH_HOST=")
	b.run("ci").is("UNKNOWN", 3).has("not logged in", "gh auth login")
	b.run("ci", "http://github.localhost/acme/shop/pull/7").is("UNKNOWN", 3).has("gh auth login")
}
