// Package citest is a stand-in for GitHub's API on loopback, for the real gh or an imitation of it.
// Its answers follow GitHub's documentation. None is a recording.
package citest

import (
	"cmp"
	"time"
)

// Host is the one host to which gh speaks plain HTTP.
const Host = "github.localhost"

// A Repo is a repository at one moment. Its default branch is main.
type Repo struct {
	// Name is OWNER/NAME, and so is Parent, for a fork.
	Name, Parent string
	// Branches has each one's tip, and Commits the other commits that were pushed.
	Branches map[string]string
	Commits  []string
	// Message is that of every commit.
	Message string
	Pulls   []Pull
	// Protection and Ruleset name the checks that main requires.
	Protection, Ruleset []string

	// Checks has those of each commit.
	Checks map[string]Checks
	// Age is how long ago they, and the pull requests, last changed.
	Age time.Duration

	// Fault, if set, is the answer to each request, or to those whose path has FaultAt in it.
	Fault   Fault
	FaultAt string
}

// A Pull is a pull request into main.
type Pull struct {
	Number int
	// Fork is the repository of its Branch, if that is another.
	Fork, Branch string
	// Head is its commit, which may not yet be the branch's.
	Head                     string
	Closed, Draft, Conflicts bool
	// Unmerged says that GitHub has not worked out whether it Conflicts.
	Unmerged bool
	// JustOpened overrides the repository's Age.
	JustOpened bool
}

// Checks are all that one commit has.
type Checks struct {
	Runs           []Run
	Apps, Statuses []Job
}

// A Run is a workflow run. Its State, like a Job's, is a status or a conclusion.
type Run struct {
	ID    int
	State string
	// Workflow is CI, Event pull_request and Branch topic, unless they are set.
	Workflow, Event, Branch string
	// Jobs are in the order in which they ended.
	Jobs []Job
}

func (r Run) withDefaults() Run {
	r.Workflow = cmp.Or(r.Workflow, "CI")
	r.Event = cmp.Or(r.Event, "pull_request")
	r.Branch = cmp.Or(r.Branch, "topic")
	return r
}

// A Job is a workflow's, or an app's check or a commit status.
type Job struct {
	Name, State string
	// Text is a job's annotation, an app's summary or a status's description.
	Text string
	// LogFile, if set, is served in place of Log. LogStatus, if set, is the answer in place of either.
	LogFile   string
	LogStatus int
	// NeverBegan leaves it with no steps.
	NeverBegan bool
	// Earlier says that it is of the attempt before a re-run.
	Earlier bool
}

// A Fault is a way for a request to fail.
type Fault uint8

// The faults.
const (
	BadGateway Fault = iota + 1
	HangUp
	// CutShort sends half of an answer.
	CutShort
	// LoginPage is a captive portal's HTML, with status 200.
	LoginPage
	BadToken
	NeedsSSO
	NotFound
	Forbidden
	// HourlyLimit ends after LimitTime, and BurstLimit asks for a pause of that long. BareLimit names no time.
	HourlyLimit
	BurstLimit
	BareLimit
)

// LimitTime is how long a rate limit lasts.
const LimitTime = 10 * time.Minute

// Step is the name of the step that has its job's state.
const Step = "Run the tests"

// Log is a failed job's log, in the form in which GitHub keeps one. Cause is a line of it.
const (
	Cause = "    price_test.go:31: the total is 1190, want 1200"
	Log   = "\ufeff2026-03-02T10:00:00.1000000Z Current runner version: '2.331.0'\n" +
		"2026-03-02T10:00:01.1000000Z ##[group]Run go test ./...\n" +
		"2026-03-02T10:00:01.2000000Z \x1b[36;1mgo test ./...\x1b[0m\n" +
		"2026-03-02T10:00:01.3000000Z ##[endgroup]\n" +
		"2026-03-02T10:00:09.1000000Z \x1b[31m--- FAIL: TestTotal (0.00s)\x1b[0m\n" +
		"2026-03-02T10:00:09.2000000Z " + Cause + "\n" +
		"2026-03-02T10:00:09.3000000Z FAIL\tshop/price\t0.004s\n" +
		"2026-03-02T10:00:09.4000000Z ##[error]Process completed with exit code 1.\n" +
		"2026-03-02T10:00:10.1000000Z Cleaning up orphan processes\n"
)
