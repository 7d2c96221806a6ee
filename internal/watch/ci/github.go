package ci

import (
	"cmp"
	"time"
)

// These are the parts of GitHub's objects that evt reads.

// progress is how far a run, a job or a check has come.
type progress struct {
	Status     string
	Conclusion string
}

// state is the conclusion of what has ended, and otherwise the status.
func (p progress) state() string {
	if p.Status == "completed" {
		return cmp.Or(p.Conclusion, "no conclusion")
	}
	return p.Status
}

type workflowRun struct {
	progress
	ID       int64
	Name     string
	Event    string
	Workflow int64     `json:"workflow_id"`
	Suite    int64     `json:"check_suite_id"`
	Branch   string    `json:"head_branch"`
	SHA      string    `json:"head_sha"`
	Started  time.Time `json:"run_started_at"`
	Updated  time.Time `json:"updated_at"`
	Link     string    `json:"html_url"`
}

// A checkRun is a workflow's job, with the same ID, or an app's check.
type checkRun struct {
	progress
	ID     int64
	Name   string
	Ended  time.Time          `json:"completed_at"`
	Link   string             `json:"html_url"`
	Suite  struct{ ID int64 } `json:"check_suite"`
	Output struct{ Title, Summary string }
}

// A job is a checkRun as its workflow run lists it.
type job struct {
	checkRun
	Steps []struct {
		progress
		Name string
	}
}

type commitStatus struct {
	Context     string
	State       string
	Description string
	Link        string    `json:"target_url"`
	Updated     time.Time `json:"updated_at"`
}

type annotation struct {
	Level   string `json:"annotation_level"`
	Path    string
	Line    int `json:"start_line"`
	Message string
}

type repository struct {
	Name          string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
	// Parent is what a fork was made from.
	Parent *repository
}

type pullRequest struct {
	Number int
	State  string
	Draft  bool
	Link   string `json:"html_url"`
	// Mergeable is nil while GitHub works it out, and once the pull request is closed.
	Mergeable  *bool
	Updated    time.Time `json:"updated_at"`
	Head, Base struct {
		Ref  string
		SHA  string
		Repo repository
	}
}

func (p *pullRequest) isOpen() bool { return p != nil && p.State == "open" }

type commit struct {
	SHA    string
	Commit struct{ Message string }
}

type branchProtection struct {
	Protection struct {
		Checks struct {
			Enforcement string `json:"enforcement_level"`
			Contexts    []string
		} `json:"required_status_checks"`
	}
}

type branchRule struct {
	Parameters struct {
		Checks []struct{ Context string } `json:"required_status_checks"`
	}
}

func short(sha string) string { return sha[:min(len(sha), 7)] }
