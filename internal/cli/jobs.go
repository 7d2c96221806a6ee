package cli

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"evt/emit"
	"evt/internal/cli/manual"
	"evt/internal/keeper/watcher"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/secret"
)

var jobsCommand = command{manual.Command{
	Name:    "jobs",
	Usage:   "evt jobs [--all] [--watch] [--json]",
	Summary: "list jobs, or tell their verdicts",
	About: "Lists this project's jobs, oldest first, with each one's state, progress, time since its last output and last line. " +
		"With --watch it runs until it is stopped, " +
		"and prints the verdict of each named job that reaches one while no other watch is on it.",
	Examples: []manual.Example{{Does: "Find the jobs of this project", Line: "evt jobs"}},
}, func() grammar { return new(jobsFlags) }}

type jobsFlags struct {
	All   bool `group:"Listing" help:"Take the jobs of every project."`
	Watch bool `group:"Listing" help:"Print each verdict that nobody waits for."`
	outputFlags
}

// damaged is the state of a job whose record cannot be read.
const damaged = "damaged"

// A listed job is a row of the table, or a line of JSON.
type listed struct {
	Name string `json:"name"`
	// State is what job.Status.State gives, or damaged.
	State   string    `json:"state"`
	Running bool      `json:"running"`
	ID      string    `json:"id,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Status  *int      `json:"status,omitempty"`
	Pid     int       `json:"pid,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Age is the seconds since it ended, or else started.
	Age     int      `json:"age"`
	Command []string `json:"command,omitempty"`
	Project string   `json:"project,omitempty"`
	Folder  string   `json:"folder,omitempty"`
	Log     string   `json:"log,omitempty"`
	// On is the link to a job on another machine.
	On string `json:"on,omitempty"`
	// Quiet is the seconds since a running job's last output, and Left those that it may still take.
	Quiet    *int            `json:"quiet,omitempty"`
	Progress string          `json:"progress,omitempty"`
	Left     int             `json:"left,omitempty"`
	LastLine string          `json:"last_line,omitempty"`
	Builds   []watcher.Build `json:"builds,omitempty"`

	// trouble is what is wrong with the job, in few words. forgotten says that it has no name, and has been reported.
	trouble   string
	forgotten bool
}

func (f *jobsFlags) execute([]string) (int, error) {
	scope := record.Everywhere
	here, err := record.Here()
	if !f.All {
		if err != nil {
			return 0, err
		}
		scope = here.Scope()
	}
	entries, err := scope.List()
	if err != nil {
		return 0, err
	}
	if f.Watch {
		return f.watchAll(&record.Inbox{Scope: scope})
	}
	if len(entries) == 0 && !f.JSON && !f.All {
		if elsewhere := here.Elsewhere(""); elsewhere != "" {
			return show(emit.Inert("no jobs in "+here.Root+"; "+elsewhere)+"\n", nil)
		}
	}
	rows := make([]listed, len(entries))
	record.InParallel(len(entries), func(i int) { rows[i] = describeJob(entries[i]) })
	slices.SortStableFunc(rows, func(a, b listed) int { return a.Started.Compare(b.Started) })
	return show(f.render(rows), nil)
}

func describeJob(entry record.Entry) listed {
	if entry.Err != nil {
		return listed{Name: entry.Name, State: damaged, Reason: entry.Err.Error(), trouble: entry.Err.Error()}
	}
	j := entry.Job
	row := listed{
		Name: entry.Name, ID: j.ID, Started: j.Started, Command: secret.MaskCommand(j.Command),
		Project: j.Project, Folder: j.Folder, Log: cmp.Or(j.Log, j.LogPath()),
	}
	status, err := j.Status()
	if err != nil {
		row.State = damaged
		row.Reason = err.Error()
		row.trouble = row.Reason
		return row
	}
	row.State = status.State()
	row.Running = status.End == nil
	row.Pid = status.Pid()
	row.Ended = status.Ended
	row.Age = int(time.Since(cmp.Or(status.Ended, j.Started)).Seconds())
	if j.Link != nil {
		row.On = strings.Join(secret.MaskCommand(strings.Fields(j.Link.On)), " ")
	}
	if !status.Ended.IsZero() && !status.End.NoStatus {
		row.Status = &status.Code
	}
	row.LastLine = secret.Mask(status.LastLine)
	if row.Running {
		row.describeActivity(status)
	} else if !j.Named {
		position, err := j.Position()
		row.forgotten = err == nil && !status.IsNews(position)
	}
	if verdict := status.Current(); verdict != nil && !status.WasStopped() {
		row.describeVerdict(verdict)
	}
	return row
}

func (row *listed) describeActivity(status record.Status) {
	now := time.Now()
	row.Quiet = new(int(now.Sub(cmp.Or(status.OutputAt, row.Started)).Seconds()))
	row.Progress = status.Progress.Text
	if status.LinkError != "" {
		row.trouble = "no link: " + secret.Mask(status.LinkError)
	}
	if left, known := status.Progress.Left(now); known {
		row.Left = int(left.Seconds())
	}
	for _, build := range status.Builds {
		build.Line = secret.Mask(build.Line)
		row.Builds = append(row.Builds, build)
	}
}

func (row *listed) describeVerdict(verdict *state.Verdict) {
	row.Reason = secret.Mask(verdict.Reason)
	telling := secret.Mask(verdict.Line)
	switch {
	case verdict.Kind == state.Failure:
		row.Reason += ": " + telling
		row.trouble = telling
	case verdict.Word == emit.Done:
	case verdict.Kind == state.Build:
		row.trouble = telling
	case verdict.Word == emit.Failed && telling != "":
		row.trouble = row.Reason + ": " + telling
	default:
		row.trouble = row.Reason
	}
}

func (f *jobsFlags) render(rows []listed) string {
	if f.JSON {
		var out strings.Builder
		for _, row := range rows {
			// A row holds nothing that cannot be marshalled.
			_ = json.NewEncoder(&out).Encode(row)
		}
		return out.String()
	}
	rows = slices.DeleteFunc(rows, func(row listed) bool { return row.forgotten })
	if len(rows) == 0 {
		return ""
	}
	columns, _ := terminalColumns()
	return jobsTable(rows, f.All, columns)
}
