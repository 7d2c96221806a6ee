package ci

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// A target is what the user asked about, as far as can be told without GitHub.
type target struct {
	// name tells it from other targets.
	name string
	// host and repo are a URL's. Otherwise gh is asked for them.
	host, repo string
	// pushedTo is the repository that the commit or branch went to, if that is known. It may be a fork of repo.
	pushedTo string

	// The first of these that is set finds the commit. With none it is the default branch's tip.
	run    int64
	pull   int
	sha    string
	branch string
	// tag is the name by which sha was given, if it is one.
	tag string
}

func isURL(arg string) bool { return strings.Contains(arg, "://") }

func isSHA(text string) bool {
	return len(text) >= 7 && len(text) <= 64 && strings.Trim(strings.ToLower(text), "0123456789abcdef") == ""
}

// isBranchName has those of git's rules that keep a name one part of a request's path.
func isBranchName(name string) bool {
	return !regexp.MustCompile(`^$|^[/.-]|/$|\.\.|//|/\.|[\x00-\x20\x7f~^:?*[\\]`).MatchString(name)
}

// pullNumber returns 0 for what is no such number. Seven digits are a short SHA.
func pullNumber(text string) int {
	if len(text) >= 7 || strings.Trim(text, "0123456789") != "" {
		return 0
	}
	number, _ := strconv.Atoi(text)
	return number
}

func targetOfURL(arg string) (target, error) {
	address, err := url.Parse(arg)
	pages := regexp.MustCompile(`^/([\w-][\w.-]*/[\w.-]+?)(?:\.git)?(?:/pull/(\d+)(?:/.*)?|/actions/runs/(\d+)(?:/.*)?|/commit/(\w+)(?:/checks)?|/tree/(.+?))?/?$`)
	// The URL is not quoted, since it may have a password.
	wrong := errors.New("give the URL of a pull request, a workflow run, a commit, a branch or a repository on GitHub")
	if err != nil || address.Hostname() == "" {
		return target{}, wrong
	}
	found := pages.FindStringSubmatch(address.Path)
	if found == nil {
		return target{}, wrong
	}
	t := target{host: strings.TrimPrefix(strings.ToLower(address.Hostname()), "www."), repo: found[1]}
	pull, run, sha, branch := found[2], found[3], found[4], found[5]
	// Two repositories may each have a pull request 7.
	t.name = strings.TrimSpace(path.Base(t.repo) + " " + cmp.Or(pull, run, short(sha), branch))
	t.pull = pullNumber(pull)
	t.run, err = strconv.ParseInt(cmp.Or(run, "0"), 10, 64)
	t.sha = sha
	t.branch = branch
	switch {
	case err != nil, run != "" && t.run == 0, pull != "" && t.pull == 0, sha != "" && !isSHA(sha), branch != "" && !isBranchName(branch):
		return target{}, wrong
	}
	return t, nil
}

// targetOf reads an argument that is no URL.
func (c *clone) targetOf(arg string) (target, error) {
	if number := pullNumber(strings.TrimPrefix(arg, "#")); number > 0 {
		return target{name: arg, pull: number}, nil
	}
	if arg == "HEAD" {
		return c.head()
	}
	wrong := fmt.Errorf("%q is no pull request's number, URL, branch or commit", arg)
	if arg == "" || arg[0] == '-' || arg[0] == '^' {
		return target{}, wrong
	}
	if !c.knowsBranch(arg) {
		if sha := commitOf(arg); sha != "" {
			t := target{name: arg, sha: sha, pushedTo: c.repositoryOf(c.placeOfCommit(sha, "").remote)}
			if commitOf("refs/tags/"+arg) != "" {
				t.tag = arg
			}
			return t, nil
		}
		if isSHA(arg) {
			return target{name: arg, sha: arg}, nil
		}
	}
	if !isBranchName(arg) {
		return target{}, wrong
	}
	place := c.placeOfBranch(arg)
	return target{name: arg, branch: place.name, pushedTo: c.repositoryOf(place.remote)}, nil
}

// head is the local commit and not its branch's tip on GitHub, so that a push that failed cannot look green.
func (c *clone) head() (target, error) {
	t := target{name: "HEAD", sha: commitOf("HEAD")}
	if t.sha == "" {
		return t, errors.New("there is no commit here; name a pull request, a branch or a URL")
	}
	place := c.placeOfCommit(t.sha, c.current)
	t.pushedTo = c.repositoryOf(place.remote)
	if c.current != "" {
		t.branch = place.name
	}
	return t, nil
}
