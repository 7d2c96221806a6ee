package citest

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// An object is JSON. It is spelled out here, so that a wrong key in evt's own types fails a test.
type object map[string]any

// A view is a repository with the time at which it last changed.
type view struct {
	Repo
	changed time.Time
}

const (
	jobsPerRun = 1000
	firstSuite = 500
	appSuite   = 499
)

func (v view) stamp(offset time.Duration) string {
	return v.changed.Add(offset).UTC().Format(time.RFC3339)
}

func (v view) link(folder string, id int) string {
	return fmt.Sprintf("http://%s/%s/%s%d", Host, v.Name, folder, id)
}

func isOver(state string) bool {
	return !slices.Contains([]string{"requested", "pending", "queued", "waiting", "in_progress"}, state)
}

func withState(o object, state string) object {
	o["status"] = state
	o["conclusion"] = nil
	if isOver(state) {
		o["status"] = "completed"
		o["conclusion"] = state
	}
	return o
}

func repositoryObject(name string) object {
	return object{"full_name": name, "default_branch": "main"}
}

func (v view) pullObject(p Pull) object {
	o := object{
		"number": p.Number, "state": "open", "draft": p.Draft, "mergeable": !p.Conflicts, "updated_at": v.stamp(0),
		"head": object{"ref": p.Branch, "sha": p.Head, "repo": repositoryObject(cmp.Or(p.Fork, v.Name))},
		"base": object{"ref": "main", "repo": repositoryObject(v.Name)}, "html_url": v.link("pull/", p.Number),
	}
	if p.JustOpened {
		o["updated_at"] = v.stamp(v.Age)
	}
	if p.Closed {
		o["state"] = "closed"
	}
	if p.Closed || p.Unmerged {
		o["mergeable"] = nil
	}
	return o
}

func (v view) runObject(sha string, r Run) object {
	r = r.withDefaults()
	workflow := 0
	for _, letter := range r.Workflow {
		workflow = (workflow*31 + int(letter)) % 1_000_003
	}
	return withState(object{
		"id": r.ID, "name": r.Workflow, "workflow_id": workflow, "check_suite_id": firstSuite + r.ID,
		"event": r.Event, "head_branch": r.Branch, "head_sha": sha, "html_url": v.link("actions/runs/", r.ID),
		"run_started_at": v.stamp(-time.Hour), "updated_at": v.stamp(0),
	}, r.State)
}

// checkObject has what a job and a check run share.
func (v view) checkObject(id int, j Job, ended time.Duration) object {
	o := object{"id": id, "name": j.Name, "completed_at": nil}
	if j.Earlier {
		ended = -2 * time.Hour
	}
	if isOver(j.State) {
		o["completed_at"] = v.stamp(ended)
	}
	return withState(o, j.State)
}

func (v view) jobObject(r Run, index int) object {
	id := r.ID*jobsPerRun + index
	o := v.checkObject(id, r.Jobs[index], time.Duration(index-len(r.Jobs))*time.Second)
	o["html_url"] = v.link(fmt.Sprintf("actions/runs/%d/job/", r.ID), id)
	return o
}

func (v view) jobObjects(r Run) (jobs []object) {
	for i, j := range r.Jobs {
		o := v.jobObject(r, i)
		o["steps"] = []object{withState(object{"name": "Set up job"}, "success"), withState(object{"name": Step}, j.State)}
		if j.NeverBegan {
			o["steps"] = []object{}
		}
		jobs = append(jobs, o)
	}
	return jobs
}

// checkRunObjects lists the newest first, as GitHub does.
func (v view) checkRunObjects(sha string) (checks []object) {
	for _, r := range v.Checks[sha].Runs {
		for i := range r.Jobs {
			o := v.jobObject(r, i)
			o["check_suite"] = object{"id": firstSuite + r.ID}
			o["output"] = object{"title": nil, "summary": nil}
			checks = append(checks, o)
		}
	}
	for i, app := range v.Checks[sha].Apps {
		o := v.checkObject(i+1, app, -time.Minute)
		o["html_url"] = v.link("runs/", i+1)
		o["check_suite"] = object{"id": appSuite}
		o["output"] = object{"title": "Report of " + app.Name, "summary": app.Text}
		checks = append(checks, o)
	}
	slices.Reverse(checks)
	return checks
}

func (v view) statusObjects(sha string) (statuses []object) {
	for i, s := range v.Checks[sha].Statuses {
		statuses = append(statuses, object{
			"context": s.Name, "state": s.State, "description": s.Text, "target_url": v.link("builds/", i+1), "updated_at": v.stamp(0),
		})
	}
	return statuses
}

func (v view) ruleObjects() []object {
	var checks []object
	for _, name := range v.Ruleset {
		checks = append(checks, object{"context": name})
	}
	return []object{{"type": "deletion"}, {"type": "required_status_checks", "parameters": object{"required_status_checks": checks}}}
}

func (v view) findRun(id int) (sha string, run Run, found bool) {
	for sha, checks := range v.Checks {
		if i := slices.IndexFunc(checks.Runs, func(r Run) bool { return r.ID == id }); i >= 0 {
			return sha, checks.Runs[i], true
		}
	}
	return "", Run{}, false
}

func (v view) findJob(id int) (job Job, found bool) {
	_, run, _ := v.findRun(id / jobsPerRun)
	if id%jobsPerRun >= len(run.Jobs) {
		return job, false
	}
	return run.Jobs[id%jobsPerRun], true
}
