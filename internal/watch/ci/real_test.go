//go:build realtools

package ci

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"evt/emit"
	"evt/internal/watch/ci/citest"
)

var everyStory = flag.Bool("every-story", false, "tell all the stories through the real gh, not only the main ones")

func realGH(program string) ghMaker {
	return func(t *testing.T, hub *citest.Hub) runner {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatal(err)
		}
		// None of the last three may change what evt reads.
		return runnerOf(program, append(hub.Environment(t.TempDir()), "PATH="+os.Getenv("PATH"), "GH_FORCE_TTY=80", "CLICOLOR_FORCE=1", "GH_DEBUG=api"))
	}
}

// forEachGH runs a test with the current gh on the PATH, and with Debian's old one.
func forEachGH(t *testing.T, test func(*testing.T, ghMaker)) {
	t.Run("current", func(t *testing.T) { test(t, realGH("gh")) })
	t.Run("old", func(t *testing.T) { test(t, realGH("/usr/bin/gh")) })
}

func TestStoriesThroughTheRealGH(t *testing.T) {
	forEachGH(t, func(t *testing.T, gh ghMaker) {
		for _, s := range allStories() {
			if s.main || *everyStory {
				s.tell(t, gh)
			}
		}
	})
}

func TestUnchangedRoundsAreFreeThroughTheRealGH(t *testing.T) { forEachGH(t, unchangedRoundsAreFree) }

// cloneScript makes a clone of acme/shop on the branch topic. The function pushed does to it what a push does.
const cloneScript = `set -e
git init -q -b main .
git remote add origin http://github.localhost/acme/shop.git
commit() { git -c user.name=evt -c user.email=evt@example.com commit -q --allow-empty -m "$1"; }
pushed() { git update-ref "refs/remotes/$1" HEAD; }
commit base
git tag base
pushed origin/main
git checkout -q -b topic
commit work
git tag work
`

const (
	pushedTopic = "pushed origin/topic; git branch -q -u origin/topic;"
	forked      = "git remote rename origin upstream 2>/dev/null; git remote add origin git@github.localhost:me/shop.git;"
)

// inClone makes the current folder a new clone, and returns the commits that are tagged base and work.
func inClone(t *testing.T, script string) (base, work string) {
	t.Chdir(t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	if output, err := exec.Command("sh", "-c", cloneScript+script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return commitOf("base"), commitOf("work")
}

// world has acme/shop and its fork. Work is the tip of a branch of one of them, and has passed wherever it ran.
func world(base, work, home, branch string, hasPull bool) []scene {
	upstream := citest.Repo{Name: shop, Branches: map[string]string{"main": base}}
	fork := citest.Repo{Name: "me/shop", Parent: shop, Branches: map[string]string{"main": base}}
	passedOn := func(branch string) citest.Checks {
		return citest.Checks{Runs: []citest.Run{{ID: 1, State: "success", Branch: branch}}}
	}
	upstream.Checks = map[string]citest.Checks{base: passedOn("main")}
	tested := &upstream
	if home != shop {
		tested = &fork
		fork.Checks = map[string]citest.Checks{}
	}
	tested.Branches[branch] = work
	if hasPull {
		upstream.Pulls = []citest.Pull{{Number: 7, Fork: home, Branch: branch, Head: work}}
		tested = &upstream
	}
	tested.Checks[work] = passedOn(branch)
	yesterday(&upstream)
	yesterday(&fork)
	return []scene{{0, upstream}, {0, fork}}
}

func TestFindingTheCommit(t *testing.T) {
	for name, c := range map[string]struct {
		script, arg string
		// home and branch are where the work is on GitHub.
		home, branch string
		hasPull      bool
		// says has WORK and BASE for the commits.
		says string
		word emit.Word
	}{
		"HEAD":                          {pushedTopic, "HEAD", shop, "topic", true, "acme/shop#7 at WORK", emit.Done},
		"HEAD with no pull request":     {pushedTopic, "HEAD", shop, "topic", false, "acme/shop topic at WORK", emit.Done},
		"HEAD in a worktree":            {pushedTopic + "git checkout -q main; git worktree add -q tree topic", "HEAD", shop, "topic", true, "acme/shop#7 at WORK", emit.Done},
		"HEAD after a push that failed": {pushedTopic + "commit more", "HEAD", shop, "topic", true, "is not pushed to acme/shop", emit.Unknown},
		"HEAD behind its pull request":  {pushedTopic + "git reset -q --hard base; git branch -q -r -d origin/main", "HEAD", shop, "topic", true, "is now at WORK", emit.Unknown},
		"pushed under another name":     {"pushed origin/fix/#12", "HEAD", shop, "fix/#12", true, "acme/shop#7 at WORK", emit.Done},
		"a branch that tracks main":     {"git branch -q -u origin/main; pushed origin/topic", "HEAD", shop, "topic", true, "acme/shop#7", emit.Done},
		"a detached HEAD":               {pushedTopic + "git checkout -q --detach", "HEAD", shop, "topic", true, "acme/shop at WORK", emit.Done},
		"a detached HEAD in a fork":     {forked + pushedTopic + "git checkout -q --detach", "HEAD", "me/shop", "topic", false, "me/shop at WORK", emit.Done},
		"a branch":                      {pushedTopic, "main", shop, "topic", true, "acme/shop main at BASE", emit.Done},
		"a branch is its remote tip":    {pushedTopic + "commit more", "topic", shop, "topic", true, "your own topic is at", emit.Done},
		"a remote's branch":             {pushedTopic, "origin/topic", shop, "topic", true, "acme/shop#7 at WORK", emit.Done},
		"a branch that was not fetched": {"", "theirs", shop, "theirs", true, "acme/shop#7 at WORK", emit.Done},
		"a number":                      {"git checkout -q main", "7", shop, "topic", true, "acme/shop#7 at WORK", emit.Done},
		"a number with its sign":        {"", "#7", "me/shop", "theirs", true, "acme/shop#7 at WORK", emit.Done},
		"a SHA":                         {pushedTopic, "WORK", shop, "topic", true, "acme/shop at WORK", emit.Done},
		"a revision":                    {pushedTopic, "HEAD~1", shop, "topic", true, "acme/shop at BASE", emit.Done},
		"a tag":                         {pushedTopic, "work", shop, "topic", true, "acme/shop work at WORK", emit.Done},
		"a URL needs no remote":         {"git remote remove origin", shopURL + "/pull/7", shop, "topic", true, "acme/shop#7 at WORK", emit.Done},
		"a repository's URL":            {"", shopURL, shop, "topic", true, "acme/shop main at BASE", emit.Done},
		"a fork":                        {forked + pushedTopic, "HEAD", "me/shop", "topic", true, "acme/shop#7 at WORK", emit.Done},
		"a fork with no pull request":   {forked + pushedTopic, "HEAD", "me/shop", "topic", false, "me/shop topic at WORK", emit.Done},
		"a fork with no other remote":   {forked + "git remote remove upstream;" + pushedTopic, "HEAD", "me/shop", "topic", true, "acme/shop#7", emit.Done},
		"a fork's branch that tracks the parent": {forked + "git branch -q -u upstream/main; pushed origin/topic",
			"topic", "me/shop", "topic", true, "acme/shop#7 at WORK", emit.Done},
		"after gh pr checkout": {"git config branch.topic.remote http://github.localhost/me/shop.git; git config branch.topic.merge refs/heads/topic",
			"HEAD", "me/shop", "topic", true, "acme/shop#7 at WORK", emit.Done},
		"several remotes": {"git remote add backup /srv/shop.git; pushed backup/topic; git remote add mine http://github.localhost/me/shop; pushed mine/topic",
			"HEAD", "me/shop", "topic", false, "me/shop topic at WORK", emit.Done},
		"no remote on GitHub": {"git remote set-url origin /srv/shop.git", "HEAD", shop, "topic", true, "no git remote is on a GitHub host", emit.Usage},
	} {
		t.Run(name, func(t *testing.T) {
			base, work := inClone(t, c.script)
			if _, err := os.Stat("tree"); err == nil {
				t.Chdir("tree")
			}
			commits := strings.NewReplacer("BASE", short(base), "WORK", short(work))
			tr := newTrial(t, realGH("gh"), world(base, work, c.home, c.branch, c.hasPull)...)
			if err := tr.request.addTargets([]string{commits.Replace(c.arg)}); err != nil {
				t.Fatal(err)
			}
			tr.verdictOf(tr.request.Subjects()[0]).is(c.word, commits.Replace(c.says))
		})
	}
}

func TestSetbacksWhileGHFindsTheRepository(t *testing.T) {
	inClone(t, "")
	forEachGH(t, func(t *testing.T, gh ghMaker) {
		for f, want := range map[citest.Fault]string{citest.BadToken: "gh auth login", citest.NeedsSSO: "SAML", citest.NotFound: "gh auth status"} {
			tr := newTrial(t, gh, at(0, fault(f, "")))
			tr.verdictOf(&watcher{Request: tr.request, target: target{pull: 7}}).is(emit.Unknown, want, "!no answer")
		}
		tr := newTrial(t, gh, at(0, fault(citest.BadGateway, "")), at(15, fault(citest.HourlyLimit, "")), at(30, yesterday, green))
		tr.verdictOf(&watcher{Request: tr.request, target: target{pull: 7}}).is(emit.Done, "rate limit")
	})
}
