package ci

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// A clone is what the git repository in the current folder knows.
type clone struct {
	// remotes has the OWNER/NAME that each remote pushes to, or "" for one that is a folder.
	remotes  map[string]string
	branches map[string]localBranch
	// current is the branch that is checked out, unless HEAD is detached.
	current string
	// tracked has the remotes' branches, as of the last push or fetch.
	tracked []trackedBranch
}

type localBranch struct {
	sha string
	// pushesTo is where a bare git push would send it. Its remote may be a URL, or unknown.
	pushesTo remoteBranch
}

type remoteBranch struct{ remote, name string }

type trackedBranch struct {
	remoteBranch
	sha string
}

func git(args ...string) (string, error) {
	output, err := exec.Command("git", args...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		first, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return "", errors.New(strings.TrimPrefix(first, "fatal: "))
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// commitOf returns the commit that git knows by a name, or "".
func commitOf(name string) string {
	sha, _ := git("rev-parse", "--verify", "--quiet", name+"^{commit}")
	return sha
}

func readClone() (*clone, error) {
	c := &clone{remotes: map[string]string{}, branches: map[string]localBranch{}}
	remotes, err := git("remote", "-v")
	if err != nil {
		return c, fmt.Errorf("%w; %s", err, urlFix)
	}
	for row := range strings.Lines(remotes) {
		// Each remote's last row is the one for a push.
		if words := strings.Fields(row); len(words) > 1 {
			c.remotes[words[0]] = repositoryIn(words[1])
		}
	}
	if len(c.remotes) == 0 {
		return c, errors.New("this git repository has no remote; " + urlFix)
	}
	refs, err := git("for-each-ref", "--format=%(refname)%00%(objectname)%00%(HEAD)%00%(push:remotename)%00%(push)", "refs/heads", "refs/remotes")
	for row := range strings.SplitSeq(refs, "\n") {
		if fields := strings.Split(row, "\x00"); len(fields) == 5 {
			c.addRef(fields[0], fields[1], fields[2] == "*", fields[3], fields[4])
		}
	}
	return c, err
}

func (c *clone) addRef(ref, sha string, isCurrent bool, pushRemote, pushRef string) {
	name, isLocal := strings.CutPrefix(ref, "refs/heads/")
	if !isLocal {
		if branch := c.split(strings.TrimPrefix(ref, "refs/remotes/")); branch.remote != "" && branch.name != "HEAD" {
			c.tracked = append(c.tracked, trackedBranch{branch, sha})
		}
		return
	}
	pushedAs := c.split(strings.TrimPrefix(pushRef, "refs/remotes/")).name
	c.branches[name] = localBranch{sha, remoteBranch{pushRemote, cmp.Or(pushedAs, name)}}
	if isCurrent {
		c.current = name
	}
}

// split takes origin/topic apart. It returns nothing for a name that starts with no remote.
func (c *clone) split(name string) remoteBranch {
	for _, remote := range slices.Sorted(maps.Keys(c.remotes)) {
		if branch, found := strings.CutPrefix(name, remote+"/"); found {
			return remoteBranch{remote, branch}
		}
	}
	return remoteBranch{}
}

// repositoryIn returns the OWNER/NAME of a remote's URL. The host is left out, since it may be an alias of ssh.
func repositoryIn(address string) string {
	found := regexp.MustCompile(`^(?:\w+://[^/]+/|[^/]+:/?)([\w.-]+/[\w.-]+?)(?:\.git)?/?$`).FindStringSubmatch(address)
	if found == nil {
		return ""
	}
	return found[1]
}

// repositoryOf returns the OWNER/NAME of a remote, which gh pr checkout may have set to a URL.
func (c *clone) repositoryOf(remote string) string {
	return cmp.Or(c.remotes[remote], repositoryIn(remote))
}

// placeOfCommit says where a commit was pushed from a branch, which may be "". What the remotes are
// known to have beats the settings: git push origin topic sets none.
func (c *clone) placeOfCommit(sha, branch string) remoteBranch {
	return c.likeliest(branch, func(t trackedBranch) bool { return t.sha == sha })
}

// placeOfBranch says which remote branch a name stands for.
func (c *clone) placeOfBranch(name string) remoteBranch {
	local, isLocal := c.branches[name]
	if branch := c.split(name); branch.remote != "" && !isLocal {
		return branch
	}
	return c.likeliest(name, func(t trackedBranch) bool { return t.name == name || t.remoteBranch == local.pushesTo })
}

// likeliest returns the best of the tracked branches that fit, or else where git push would send the branch.
func (c *clone) likeliest(branch string, fits func(trackedBranch) bool) remoteBranch {
	usual := c.branches[branch].pushesTo
	usual.remote = cmp.Or(usual.remote, "origin")
	usual.name = cmp.Or(usual.name, branch)
	best := usual
	bestScore := 0
	for _, t := range c.tracked {
		// A remote that is a folder runs no checks.
		if !fits(t) || c.remotes[t.remote] == "" {
			continue
		}
		score := 1
		if t.remote == usual.remote {
			score++
		}
		if t.name == usual.name {
			score += 2
		}
		if score > bestScore {
			best = t.remoteBranch
			bestScore = score
		}
	}
	return best
}

func (c *clone) knowsBranch(name string) bool {
	_, isLocal := c.branches[name]
	return isLocal || slices.ContainsFunc(c.tracked, func(t trackedBranch) bool { return t.name == name || t.remote+"/"+t.name == name })
}
