package ci

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"evt/emit"
	"evt/internal/watch/ci/citest"
)

// A change makes a repository differ from one with pull request 7, from the branch topic, and no checks.
type change func(*citest.Repo)

func at(second int, changes ...change) scene {
	repo := citest.Repo{
		Name:     shop,
		Branches: map[string]string{"main": older, "topic": ours},
		Pulls:    []citest.Pull{{Number: 7, Branch: "topic", Head: ours}},
		Checks:   map[string]citest.Checks{},
	}
	for _, apply := range changes {
		apply(&repo)
	}
	return scene{second, repo}
}

func withChecks(add func(*citest.Checks)) change {
	return func(r *citest.Repo) {
		checks := r.Checks[ours]
		add(&checks)
		r.Checks[ours] = checks
	}
}

func runOf(r citest.Run) change {
	return withChecks(func(c *citest.Checks) { c.Runs = append(c.Runs, r) })
}

func run(id int, state string, jobs ...citest.Job) change {
	return runOf(citest.Run{ID: id, State: state, Jobs: jobs})
}

// other is a run of one job, in another workflow or for another event.
func other(id int, state, workflow, event, branch string) change {
	return runOf(citest.Run{ID: id, State: state, Workflow: workflow, Event: event, Branch: branch, Jobs: []citest.Job{test(state)}})
}

func named(name, state string) citest.Job { return citest.Job{Name: name, State: state} }

func test(state string) citest.Job { return named("test", state) }

func app(name, state string) change {
	return withChecks(func(c *citest.Checks) {
		c.Apps = append(c.Apps, citest.Job{Name: name, State: state, Text: "31% of the change is covered"})
	})
}

func status(name, state string) change {
	return withChecks(func(c *citest.Checks) {
		c.Statuses = append(c.Statuses, citest.Job{Name: name, State: state, Text: "Stage 2 of 3"})
	})
}

func fault(f citest.Fault, path string) change {
	return func(r *citest.Repo) { r.Fault, r.FaultAt = f, path }
}

func pull(p citest.Pull) change {
	p.Number = 7
	p.Branch = "topic"
	if p.Head == "" {
		p.Head = ours
	}
	return func(r *citest.Repo) { r.Pulls[0] = p }
}

func tip(branch, sha string) change {
	return func(r *citest.Repo) {
		r.Commits = append(r.Commits, r.Branches[branch])
		r.Branches[branch] = sha
	}
}

func noPull(r *citest.Repo) { r.Pulls = nil }

func yesterday(r *citest.Repo) { r.Age = 24 * time.Hour }

func shards(count int, state string) (jobs []citest.Job) {
	for i := range count {
		jobs = append(jobs, named(fmt.Sprint("shard ", i), state))
	}
	return jobs
}

var (
	green    = run(1, "success", test("success"))
	busy     = run(1, "in_progress", test("in_progress"))
	red      = run(1, "failure", test("failure"))
	labeller = other(9, "success", "Label", "pull_request_target", "topic")
	cla      = app("cla", "success")
	inFork   = scene{0, citest.Repo{Name: "me/shop", Parent: shop, Branches: map[string]string{"topic": ours}}}
	onMain   = target{sha: ours, branch: "main"}
)

const (
	jobLink     = shopURL + "/actions/runs/1/job/1000"
	timeoutText = "The job has exceeded the maximum execution time of 45m0s"
	billingText = "The job was not started because recent account payments have failed"
)

// A story is what happens on GitHub, and the verdict that it must bring.
type story struct {
	name   string
	scenes []scene
	// target is HEAD on the branch topic, unless it is set.
	target target
	stall  time.Duration

	// word is empty for a watch that expires.
	word emit.Word
	// after is the second at which the verdict comes.
	after int
	says  []string
	// main marks the stories that are also told through the real gh.
	main bool
}

var passing = []story{
	{name: "queued, running, green", scenes: []scene{at(0), at(15, run(1, "queued")), at(30, busy), at(45, green)},
		after: 75, says: []string{"acme/shop#7 at a1a1a1a: 1 check passed: CI / test"}, main: true},
	{name: "a push with no pull request", scenes: []scene{at(0, noPull, other(1, "success", "CI", "push", "topic"))},
		after: 30, says: []string{"acme/shop topic at a1a1a1a"}},
	{name: "from a fork", scenes: []scene{inFork, at(0, green, pull(citest.Pull{Fork: "me/shop"}))},
		target: target{sha: ours, branch: "topic", pushedTo: "me/shop"}, after: 30, says: []string{"acme/shop#7"}},
	{name: "from a fork, whose pull request comes later", scenes: []scene{inFork, at(0, noPull), at(100, green, pull(citest.Pull{Fork: "me/shop"}))},
		target: target{sha: ours, branch: "topic", pushedTo: "me/shop"}, after: 135, says: []string{"acme/shop#7"}},
	{name: "a re-run just after the failure", scenes: []scene{at(0, red), at(15, run(1, "queued")), at(30, green)}, after: 60},
	{name: "a re-run that still lists a failure", after: 90, scenes: []scene{
		at(0, run(1, "in_progress", test("in_progress"), citest.Job{Name: "gate", State: "failure", Earlier: true})),
		at(60, run(1, "success", test("success"), named("gate", "success")))}},
	{name: "concurrency cancels the older twin", after: 90, says: []string{"1 superseded or unrelated run left out"}, scenes: []scene{
		at(0, run(1, "cancelled", test("cancelled"), named("gate", "failure")), run(2, "pending")),
		at(60, run(1, "cancelled", test("cancelled"), named("gate", "failure")), run(2, "success", test("success")))}},
	{name: "concurrency cancels the newer twin", scenes: []scene{at(0, green, run(2, "cancelled"))}, after: 30},
	{name: "a newer run replaces a failed one", scenes: []scene{at(0, red, run(2, "success", test("success")))}, after: 30},
	{name: "nightly and chained runs on main", target: onMain, after: 30, says: []string{"2 superseded or unrelated runs"}, scenes: []scene{
		at(0, tip("main", ours), other(1, "success", "CI", "push", "main"),
			other(2, "failure", "Nightly", "schedule", "main"), other(3, "in_progress", "Deploy", "workflow_run", "main"))}},
	{name: "only another CI", scenes: []scene{at(0, status("circleci", "success"))},
		after: 180, says: []string{"circleci; no push or pull_request workflow ran"}},
	{name: "the pull request lags the push", scenes: []scene{at(0, pull(citest.Pull{Head: older, Conflicts: true})), at(45, green)},
		target: target{pull: 7}, after: 75, says: []string{"a1a1a1a"}},
	{name: "the rules are hidden", scenes: []scene{at(0, green, fault(citest.Forbidden, "branches/"))},
		after: 30, says: []string{"could not read which checks are required"}},
	{name: "required checks of each kind", after: 30, says: []string{"2 checks passed", "1 skipped"}, scenes: []scene{
		at(0, run(1, "success", test("success"), citest.Job{Name: "docs", State: "skipped", Earlier: true}, named("lint", "skipped")),
			status("circleci", "success"), func(r *citest.Repo) { r.Protection = []string{"test", "docs", "circleci"} })}},
	{name: "a draft", scenes: []scene{at(0, green, pull(citest.Pull{Draft: true}))}, after: 30, says: []string{"it is a draft"}},
	{name: "a plain branch moves on", scenes: []scene{at(0, noPull, green), at(15, noPull, green, tip("topic", newest))},
		after: 30, says: []string{"topic is now at c3c3c3c on GitHub"}},
	{name: "merged while it is watched", scenes: []scene{at(0, busy), at(15, green, pull(citest.Pull{Closed: true}))}, after: 45},
	{name: "a merged pull request whose branch went on", scenes: []scene{at(0, yesterday, green, pull(citest.Pull{Closed: true}), tip("topic", newest))},
		target: target{pull: 7}, says: []string{"a1a1a1a"}},
	{name: "a pull request whose fork is gone", scenes: []scene{at(0, yesterday, green, pull(citest.Pull{Fork: "gone/shop"}))}, target: target{pull: 7}},
	{name: "one run, whatever the others did", scenes: []scene{at(0, red, other(2, "success", "Nightly", "schedule", "main"))},
		target: target{run: 2}, says: []string{"Nightly passed"}},
	{name: "green since yesterday", scenes: []scene{at(0, yesterday, green)}, main: true},
	{name: "green since yesterday, and slow to say that it merges", after: 15,
		scenes: []scene{at(0, yesterday, green, pull(citest.Pull{Unmerged: true})), at(15, yesterday, green)}},
	{name: "outages of each kind", after: 135, main: true, scenes: []scene{
		at(0, fault(citest.BadGateway, "")), at(15, busy), at(30, fault(citest.BadGateway, "/status")), at(45, fault(citest.HangUp, "")),
		at(60, fault(citest.CutShort, "check-runs")), at(75, fault(citest.LoginPage, "")), at(105, green)}},
	{name: "an outage is no quiet", scenes: []scene{at(0, green), at(15, fault(citest.BadGateway, "")), at(60, green)}, after: 90},
	{name: "rate limits are no outage", after: 15 + 601 + 600 + 30, says: []string{"rate limit is reached; waiting 10m1s", "!waiting 10m\n"}, main: true,
		scenes: []scene{at(0, busy), at(15, fault(citest.HourlyLimit, "")), at(600, fault(citest.BurstLimit, "")), at(1200, green)}},
	{name: "a rate limit that names no time", scenes: []scene{at(0, fault(citest.BareLimit, "")), at(200, green)}, after: 60 + 120 + 240 + 30},
}

var failing = []story{
	{name: "while another job runs", scenes: []scene{at(0, busy), at(15, run(1, "in_progress", test("failure"), named("e2e", "in_progress")))}, after: 30, main: true,
		says: []string{citest.Cause, `acme/shop#7 at a1a1a1a: CI / test failed at step "Run the tests"; ` + jobLink + "; 1 still running", "!\x1b", "!also"}},
	{name: "a job that needs another comes late", after: 105, scenes: []scene{
		at(0, run(1, "in_progress", named("build", "success"))), at(90, run(1, "failure", named("build", "success"), test("failure")))}},
	{name: "a workflow that begins after another has passed", after: 60, says: []string{"E2E / test failed", "1 passed"}, scenes: []scene{
		at(0, green), at(30, green, runOf(citest.Run{ID: 2, State: "queued", Workflow: "E2E"})), at(45, green, other(2, "failure", "E2E", "", ""))}},
	{name: "a bot passes long before the workflow begins", scenes: []scene{at(0, cla), at(90, cla, red)}, after: 105},
	{name: "the cause comes before its victims", after: 15, says: []string{"CI / linux failed at", "also failed: CI / gate", "1 cancelled"}, scenes: []scene{
		at(0, run(1, "failure", named("macos", "cancelled"), named("linux", "failure"), named("gate", "failure")))}},
	{name: "continue-on-error", scenes: []scene{at(0, run(1, "success", test("success"), named("nightly", "failure")))}, after: 15},
	{name: "the push passes and the pull request fails", scenes: []scene{at(0, red, other(2, "success", "CI", "push", ""))}, after: 15},
	{name: "a skipped run replaces nothing", scenes: []scene{at(0, red, run(2, "skipped", test("skipped")), other(3, "success", "Lint", "", ""))}, after: 15},
	{name: "on the second page", after: 15, says: []string{"CI / test failed", "130 passed"}, main: true,
		scenes: []scene{at(0, run(1, "in_progress", append([]citest.Job{test("failure")}, shards(130, "success")...)...))}},
	{name: "a job runs out of time", after: 15, says: []string{`CI / test timed out at step "Run the tests"`, timeoutText}, main: true, scenes: []scene{
		at(0, run(1, "cancelled", citest.Job{Name: "test", State: "cancelled", Text: timeoutText}), other(2, "success", "CI", "push", ""))}},
	{name: "an unpaid bill", after: 15, says: []string{billingText, "no log", "!deprecated", "!step"}, scenes: []scene{
		at(0, run(1, "failure", citest.Job{Name: "test", State: "failure", Text: billingText, LogStatus: http.StatusNotFound, NeverBegan: true}))}},
	{name: "the log comes late", after: 21, says: []string{citest.Cause}, scenes: []scene{
		at(0, run(1, "failure", citest.Job{Name: "test", State: "failure", LogStatus: http.StatusNotFound})), at(20, red)}},
	{name: "the log never comes", after: 30, says: []string{"no log: GitHub has none"}, scenes: []scene{
		at(0, run(1, "failure", citest.Job{Name: "test", State: "failure", LogStatus: http.StatusNotFound}))}},
	{name: "the log has expired", after: 15, says: []string{"exit code 1", "no log: it has expired"}, main: true, scenes: []scene{
		at(0, run(1, "failure", citest.Job{Name: "test", State: "failure", Text: "exit code 1", LogStatus: http.StatusGone}))}},
	{name: "half a log is not taken for the whole", scenes: []scene{at(0, red, fault(citest.CutShort, "stored-log")), at(18, red)},
		after: 18, says: []string{citest.Cause}, main: true},
	{name: "the jobs cannot be read", scenes: []scene{at(0, red, fault(citest.BadGateway, "/jobs"))}, after: 30, says: []string{jobLink, "cannot read its jobs"}},
	{name: "a run that cannot start", scenes: []scene{at(0, labeller, run(1, "startup_failure"))},
		after: 15, says: []string{"CI failed before any job began; " + shopURL + "/actions/runs/1; its workflow file may be broken", "!also"}},
	{name: "a broken workflow file", after: 15, says: []string{".github/workflows/e2e.yml failed"},
		scenes: []scene{at(0, green, runOf(citest.Run{ID: 2, State: "failure", Workflow: ".github/workflows/e2e.yml", Event: "push"}))}},
	{name: "an app", scenes: []scene{at(0, green, app("coverage", "failure"))},
		after: 15, says: []string{"Report of coverage", "31% of the change is covered", "coverage failed; " + shopURL + "/runs/1"}},
	{name: "a job comes before an app", scenes: []scene{at(0, red, app("coverage", "failure"))}, after: 15, says: []string{citest.Cause, "also failed: coverage"}},
	{name: "a commit status", scenes: []scene{at(0, green, status("jenkins", "pending")), at(75, green, status("jenkins", "error"))},
		after: 90, says: []string{"Stage 2 of 3", "jenkins failed; " + shopURL + "/builds/1"}},
	{name: "conflicts", scenes: []scene{at(0, labeller, pull(citest.Pull{Unmerged: true})), at(15, labeller, pull(citest.Pull{Conflicts: true}))},
		after: 30, says: []string{"it has conflicts with main"}},
	{name: "a token that sees only Actions", scenes: []scene{at(0, red, fault(citest.Forbidden, "check-runs"))},
		after: 15, says: []string{citest.Cause, "CI / test failed", "!also"}},
	{name: "one run", scenes: []scene{at(0, other(2, "success", "Lint", "", ""), red)}, target: target{run: 1}, after: 15, says: []string{citest.Cause}},
	{name: "red since yesterday", scenes: []scene{at(0, yesterday, red)}, says: []string{citest.Cause}},
	{name: "a new pull request for an old commit", after: 30, scenes: []scene{
		at(0, yesterday, other(2, "success", "CI", "push", ""), pull(citest.Pull{JustOpened: true})), at(15, other(2, "success", "CI", "push", ""), red)}},
	{name: "an old commit is pushed to main", target: onMain, after: 30, scenes: []scene{
		at(0, yesterday, tip("main", ours), green), at(15, tip("main", ours), green, other(2, "failure", "Release", "push", "main"))}},
}

var unknown = []story{
	{name: "a fork's run awaits approval", scenes: []scene{at(0, cla, run(1, "action_required"))},
		after: 30, says: []string{"CI (action required); a maintainer must approve the run: " + shopURL}},
	{name: "an environment holds a job", scenes: []scene{at(0, run(1, "waiting", test("success"), named("deploy", "waiting")))},
		after: 180, says: []string{"holds back CI / deploy"}},
	{name: "cancelled", scenes: []scene{at(0, run(1, "cancelled", named("lint", "success"), test("cancelled")))},
		after: 30, says: []string{"CI / test (cancelled)", "gh run rerun 1 -R " + shopURL}},
	{name: "stale", scenes: []scene{at(0, green, app("scan", "stale"))}, after: 30, says: []string{"scan (stale)"}},
	{name: "a conclusion of the future", scenes: []scene{at(0, green, app("scan", "deferred"))}, after: 30, says: []string{"scan (deferred)"}},
	{name: "all skipped", scenes: []scene{at(0, run(1, "skipped", test("skipped")), app("scan", "neutral"))}, after: 180, says: []string{"2 skipped"}},
	{name: "it may have conflicts", scenes: []scene{at(0, green, pull(citest.Pull{Unmerged: true}))}, after: 180, says: []string{"whether it has conflicts"}},
	{name: "the pull request never takes in the push", scenes: []scene{at(0, green, pull(citest.Pull{Head: older}))}, after: 180, says: []string{"still at b2b2b2b"}},
	{name: "only a labeller", scenes: []scene{at(0, labeller)}, after: 180, says: []string{"no workflow tested it", "1 passed on pull_request_target"}},
	{name: "no checks", scenes: []scene{at(0, yesterday)}, after: 180, says: []string{"none is set up, or a path or branch filter"}},
	{name: "a skip marker", scenes: []scene{at(0, cla, func(r *citest.Repo) { r.Message = "Mend a typo [CI skip]" })}, after: 30, says: []string{"[CI skip]"}},
	{name: "a protected branch's check is missing", scenes: []scene{at(0, green, func(r *citest.Repo) { r.Protection = []string{"test", "e2e"} })},
		after: 180, says: []string{"has not begun: e2e;"}},
	{name: "a ruleset's check is missing", scenes: []scene{at(0, green, func(r *citest.Repo) { r.Ruleset = []string{"e2e"} })},
		after: 180, says: []string{"has not begun: e2e;"}},
	{name: "the check runs are hidden", scenes: []scene{at(0, green, fault(citest.Forbidden, "check-runs"))},
		after: 30, says: []string{"Actions passed, but this token cannot read the check runs"}},
	{name: "pushed again", scenes: []scene{at(0, busy), at(15, run(1, "cancelled", test("cancelled")), tip("topic", newest), pull(citest.Pull{Head: newest}))},
		after: 15, says: []string{"is now at c3c3c3c; for that commit: evt ci " + shopURL + "/pull/7"}},
	{name: "not pushed", scenes: []scene{at(0, green)}, target: target{sha: newest, branch: "topic"}, says: []string{"c3c3c3c is not pushed to acme/shop; git push"}, main: true},
	{name: "no such branch", scenes: []scene{at(0)}, target: target{branch: "tpoic"}, says: []string{"acme/shop has no branch tpoic"}},
	{name: "no such pull request", scenes: []scene{at(0)}, target: target{pull: 8}, says: []string{"pull request 8 of acme/shop"}},
	{name: "no such run", scenes: []scene{at(0)}, target: target{run: 8}, says: []string{"run 8 of acme/shop"}},
	{name: "no such repository", scenes: []scene{at(0, fault(citest.NotFound, ""))}, says: []string{"cannot read acme/shop", "gh auth status"}, main: true},
	{name: "a long outage", scenes: []scene{at(0, busy), at(15, fault(citest.BadGateway, ""))}, after: 135, says: []string{"acme/shop#7", "no answer for 2m", "502"}},
	{name: "a bad token", scenes: []scene{at(0, fault(citest.BadToken, ""))}, says: []string{"Bad credentials", "gh auth login"}, main: true},
	{name: "single sign-on", scenes: []scene{at(0, fault(citest.NeedsSSO, ""))}, says: []string{"SAML", "/orgs/acme/sso"}, main: true},
}

var unfinished = []story{
	{name: "no runner takes the job", scenes: []scene{at(0, run(1, "queued", test("queued")))}, after: 1800, says: []string{"acme/shop#7 at a1a1a1a: waiting for CI / test (queued)"}},
	{name: "a stall before any check", scenes: []scene{at(0)}, stall: time.Minute, word: emit.Stalled, after: 60, says: []string{"no check has begun yet"}},
	{name: "a stall is no reason to withhold a pass", scenes: []scene{at(0, green)}, stall: time.Second, word: emit.Done, after: 30},
	{name: "a stall", scenes: []scene{at(0, run(1, "queued")), at(60, busy)}, stall: 5 * time.Minute,
		word: emit.Stalled, after: 360, says: []string{"no check has changed for 5m", "CI / test (in progress)"}},
	{name: "the rate limit outlasts the watch", scenes: []scene{at(0, busy), at(15, fault(citest.HourlyLimit, ""))},
		after: 1800, says: []string{"waiting for CI / test", "rate limit is reached, so the next look is at 10:30:18"}},
}

func allStories() []story {
	all := slices.Clone(unfinished)
	for word, stories := range map[emit.Word][]story{emit.Done: passing, emit.Failed: failing, emit.Unknown: unknown} {
		for _, s := range stories {
			s.word = word
			all = append(all, s)
		}
	}
	return all
}

func (s story) tell(t *testing.T, gh ghMaker) {
	t.Run(string(s.word)+" "+s.name, func(t *testing.T) {
		t.Parallel()
		if s.target == (target{}) {
			s.target = target{sha: ours, branch: "topic"}
		}
		tr := newTrial(t, gh, s.scenes...)
		tr.request.Stall = s.stall
		v := tr.watch(s.target)
		t.Log(v.text)
		v.is(s.word, s.says...)
		if want := time.Duration(s.after) * time.Second; tr.took() != want {
			t.Errorf("it took %v, want %v", tr.took(), want)
		}
	})
}

func TestStories(t *testing.T) {
	for _, s := range allStories() {
		s.tell(t, imitation)
	}
}

func TestUnchangedRoundsAreFree(t *testing.T) { unchangedRoundsAreFree(t, imitation) }

func unchangedRoundsAreFree(t *testing.T, gh ghMaker) {
	jobs := append(shards(120, "in_progress"), test("cancelled"))
	for name, s := range map[string]scene{"pull request": at(0, run(1, "in_progress", jobs...)), "push": at(0, noPull, busy)} {
		spent := func(rounds int) int {
			tr := newTrial(t, gh, s)
			tr.request.Stall = time.Duration(rounds-1) * roundPause
			tr.watch(target{sha: ours, branch: "topic"}).is(emit.Stalled)
			if asked := tr.hub.Asked("/status"); asked != rounds {
				t.Errorf("%s: %d rounds, want %d", name, asked, rounds)
			}
			return tr.hub.Spent()
		}
		if few, more := spent(2), spent(4); few != more {
			t.Errorf("%s: two rounds cost %d requests, and four %d", name, few, more)
		}
	}
}

func TestVictimsOfAFailureAreNotLookedUp(t *testing.T) {
	tr := newTrial(t, imitation, at(0, run(1, "failure", append([]citest.Job{test("failure")}, shards(200, "cancelled")...)...)))
	tr.watch(target{pull: 7}).is(emit.Failed, "200 cancelled")
	if asked := tr.hub.Asked("/annotations"); asked != 0 {
		t.Errorf("it asked for annotations %d times", asked)
	}
}
