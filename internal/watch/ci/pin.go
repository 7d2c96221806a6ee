package ci

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"evt/emit"
)

// A pinned is the one commit that a watch is about. Later pushes do not change it.
type pinned struct {
	// repo is where its checks are.
	repo    repository
	sha     string
	message string
	// run is set if only that workflow run is to be judged.
	run int64
	// ref is the branch or the tag that it was pushed as, if that is known.
	ref string

	// pull is the number of its pull request in repo, or 0.
	pull int
	// required has the names of the checks that an open pull request needs, unless requiredHidden.
	required       []string
	requiredHidden bool

	// bases are where a pull request may yet be opened, for a branch that has none.
	bases []string
}

func (p *pinned) String() string {
	place := p.repo.Name
	switch {
	case p.pull != 0:
		place += fmt.Sprint("#", p.pull)
	case p.ref != "":
		place += " " + p.ref
	}
	return place + " at " + short(p.sha)
}

// pin finds the commit of a target whose repository is known.
func (c *client) pin(ctx context.Context, t target) (*pinned, error) {
	base, err := get[repository](ctx, c, "repos/"+t.repo)
	if isHidden(err) {
		return nil, finalError{emit.Unknown, fmt.Sprintf("cannot read %s on %s: %v", t.repo, c.host, err), accessFix}
	}
	if err != nil {
		return nil, err
	}
	switch {
	case t.run != 0:
		return c.pinRun(ctx, base, t.run)
	case t.pull != 0:
		return c.pinPull(ctx, base, t.pull)
	case t.sha == "" && t.branch == "":
		t.branch = base.DefaultBranch
	}
	return c.pinPush(ctx, base, t)
}

func (c *client) pinRun(ctx context.Context, repo repository, id int64) (*pinned, error) {
	run, err := c.run(ctx, repo.Name, id)
	if isHidden(err) {
		return nil, finalError{emit.Unknown, fmt.Sprintf("cannot read run %d of %s: %v", id, repo.Name, err), "check the URL"}
	}
	return &pinned{repo: repo, sha: run.SHA, run: id, ref: run.Branch}, err
}

func (c *client) pinPull(ctx context.Context, repo repository, number int) (*pinned, error) {
	pull, err := c.pull(ctx, repo.Name, number)
	if isHidden(err) {
		reason := fmt.Sprintf("cannot read pull request %d of %s: %v", number, repo.Name, err)
		return nil, finalError{emit.Unknown, reason, "check the number, or give its URL"}
	}
	if err != nil {
		return nil, err
	}
	head, err := c.headOf(ctx, pull)
	if err != nil {
		return nil, err
	}
	p := &pinned{sha: head.SHA, message: head.Commit.Message}
	return p, c.attach(ctx, p, repo, pull)
}

// headOf returns an open pull request's branch tip if that can be read, since its own head lags a push.
func (c *client) headOf(ctx context.Context, pull *pullRequest) (commit, error) {
	head := commit{SHA: pull.Head.SHA}
	if !pull.isOpen() || pull.Head.Repo.Name == "" {
		return head, nil
	}
	tip, err := c.commit(ctx, pull.Head.Repo.Name, "heads/"+pull.Head.Ref)
	if isHidden(err) || isAbsent(err) {
		return head, nil
	}
	return tip, err
}

// pinPush finds a commit or a branch in the repository that it was pushed to, or else in the base.
func (c *client) pinPush(ctx context.Context, base repository, t target) (*pinned, error) {
	homes := []repository{base}
	if t.pushedTo != "" && !strings.EqualFold(t.pushedTo, base.Name) {
		fork, err := get[repository](ctx, c, "repos/"+t.pushedTo)
		if err == nil {
			homes = []repository{fork, base}
		} else if !isHidden(err) {
			return nil, err
		}
	}
	for _, home := range homes {
		found, err := c.commit(ctx, home.Name, cmp.Or(t.sha, "heads/"+t.branch))
		if isAbsent(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		p := &pinned{repo: home, sha: found.SHA, message: found.Commit.Message, ref: cmp.Or(t.branch, t.tag)}
		if t.branch != "" {
			p.bases = basesOf(home, base)
		}
		return p, c.findPull(ctx, p)
	}
	if t.sha == "" {
		return nil, finalError{emit.Unknown, fmt.Sprintf("%s has no branch %s", homes[0].Name, t.branch), "check the name, or git push it"}
	}
	return nil, finalError{emit.Unknown, fmt.Sprintf("%s is not pushed to %s", short(t.sha), homes[0].Name), "git push, and ask again"}
}

// basesOf lists where a branch of home may have a pull request. A fork's clone may have no remote for its parent.
func basesOf(home, base repository) []string {
	bases := []string{base.Name}
	for _, other := range []*repository{home.Parent, &home} {
		if other != nil && !slices.Contains(bases, other.Name) {
			bases = append(bases, other.Name)
		}
	}
	return bases
}

// findPull gives p its branch's open pull request, if there is one by now.
func (c *client) findPull(ctx context.Context, p *pinned) error {
	owner, _, _ := strings.Cut(p.repo.Name, "/")
	for _, base := range p.bases {
		open, err := get[[]pullRequest](ctx, c, "repos/"+base+"/pulls?state=open&head="+url.QueryEscape(owner+":"+p.ref))
		if err != nil && !isHidden(err) {
			return err
		}
		if len(open) == 0 {
			continue
		}
		// Unlike the list, this has GitHub work out whether there are conflicts.
		pull, err := c.pull(ctx, base, open[0].Number)
		if err != nil {
			return err
		}
		return c.attach(ctx, p, pull.Base.Repo, pull)
	}
	return nil
}

// attach makes p a pull request's commit, whose checks are in the base repository. After an error p is as it was.
func (c *client) attach(ctx context.Context, p *pinned, base repository, pull *pullRequest) (err error) {
	attached := pinned{repo: base, sha: p.sha, message: p.message, pull: pull.Number}
	if pull.isOpen() {
		attached.required, attached.requiredHidden, err = c.requiredChecks(ctx, base.Name, pull.Base.Ref)
	}
	if err == nil {
		*p = attached
	}
	return err
}

// requiredChecks reads a branch's protection and its rulesets. Neither needs an admin.
func (c *client) requiredChecks(ctx context.Context, repo, branch string) (names []string, hidden bool, err error) {
	protected, err := get[branchProtection](ctx, c, "repos/"+repo+"/branches/"+escapeRef(branch))
	hidden = isHidden(err)
	if err != nil && !hidden {
		return nil, false, err
	}
	if checks := protected.Protection.Checks; checks.Enforcement != "off" {
		names = checks.Contexts
	}
	rules, err := getList[branchRule](ctx, c, "repos/"+repo+"/rules/branches/"+escapeRef(branch))
	if err != nil && !isHidden(err) {
		return nil, false, err
	}
	for _, rule := range rules {
		for _, check := range rule.Parameters.Checks {
			names = append(names, check.Context)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), hidden || isHidden(err), nil
}

func (c *client) commit(ctx context.Context, repo, ref string) (commit, error) {
	// The pages are of its files.
	found, err := get[commit](ctx, c, "repos/"+repo+"/commits/"+escapeRef(ref)+"?per_page=1")
	if err == nil && found.SHA == "" {
		// An empty SHA would list the runs of every commit.
		err = fmt.Errorf("the answer for %s names no commit", ref)
	}
	return found, err
}

func (c *client) pull(ctx context.Context, repo string, number int) (*pullRequest, error) {
	pull, err := get[pullRequest](ctx, c, fmt.Sprintf("repos/%s/pulls/%d", repo, number))
	if err == nil && pull.Head.SHA == "" {
		err = fmt.Errorf("the answer for pull request %d names no commit", number)
	}
	return &pull, err
}

func (c *client) run(ctx context.Context, repo string, id int64) (workflowRun, error) {
	return get[workflowRun](ctx, c, fmt.Sprintf("repos/%s/actions/runs/%d", repo, id))
}
