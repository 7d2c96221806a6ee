package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/job"
	"evt/internal/manual"
	"evt/internal/state"
)

var jobsCommand = command{manual.Command{
	Name:    "jobs",
	Usage:   "evt jobs [--all] [--watch] [--json]",
	Summary: "list jobs, or tell their verdicts",
	About: "Lists this project's jobs, oldest first. With --watch it runs until it is stopped, " +
		"and prints the verdict of each named job that reaches one while no other watch is on it.",
	Examples: []manual.Example{{Does: "Find the jobs of this project", Line: "evt jobs"}},
}, func() grammar { return new(jobsFlags) }}

type jobsFlags struct {
	All   bool `group:"Listing" help:"Take the jobs of every project."`
	Watch bool `group:"Listing" help:"Print each verdict that nobody waits for."`
	outputFlags
}

// commandWidth is how much of a command the table shows.
const commandWidth = 60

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
}

func (f *jobsFlags) execute([]string) (int, error) {
	scope := job.Everywhere
	here, err := job.Here()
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
		return f.watchAll(&job.Inbox{Scope: scope})
	}
	if len(entries) == 0 && !f.JSON && !f.All {
		if elsewhere := here.Elsewhere(""); elsewhere != "" {
			return show(emit.Inert("no jobs in "+here.Root+"; "+elsewhere)+"\n", nil)
		}
	}
	rows := make([]listed, len(entries))
	job.InParallel(len(entries), func(i int) { rows[i] = describeJob(entries[i]) })
	slices.SortStableFunc(rows, func(a, b listed) int { return a.Started.Compare(b.Started) })
	return show(f.render(rows), nil)
}

func describeJob(entry job.Entry) listed {
	if entry.Err != nil {
		return listed{Name: entry.Name, State: "damaged", Reason: entry.Err.Error()}
	}
	j := entry.Job
	row := listed{
		Name: entry.Name, ID: j.ID, Started: j.Started, Command: j.Command,
		Project: j.Project, Folder: j.Folder, Log: cmp.Or(j.Log, j.LogPath()),
	}
	status, err := j.Status()
	if err != nil {
		row.State = "damaged"
		row.Reason = err.Error()
		return row
	}
	row.State = status.State()
	row.Running = status.End == nil
	row.Pid = status.Pid()
	row.Ended = status.Ended
	row.Age = int(time.Since(cmp.Or(status.Ended, j.Started)).Seconds())
	if !status.Ended.IsZero() {
		row.Status = &status.Code
	}
	if verdict := status.Current(); verdict != nil && !status.WasStopped() {
		row.Reason = verdict.Reason
		if verdict.Kind == state.Failure {
			row.Reason += ": " + verdict.Line
		}
	}
	return row
}

func (f *jobsFlags) render(rows []listed) string {
	var out bytes.Buffer
	if f.JSON {
		for _, row := range rows {
			// A row holds nothing that cannot be marshalled.
			_ = json.NewEncoder(&out).Encode(row)
		}
		return out.String()
	}
	if len(rows) == 0 {
		return ""
	}
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	write := func(id, project string, cells ...string) {
		if f.All {
			cells = slices.Insert(cells, 1, id, project)
		}
		for i, cell := range cells {
			cells[i] = emit.Inert(cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	write("ID", "PROJECT", "NAME", "STATE", "AGE", "COMMAND", "LOG")
	for _, row := range rows {
		words := make([]string, len(row.Command))
		for i, word := range row.Command {
			words[i] = shellWord(word)
		}
		condition, command := row.State, string(batch.Clip([]byte(strings.Join(words, " ")), 0, 0, commandWidth))
		if row.State == "damaged" {
			row.Log = row.Reason
		} else if row.Reason != "" {
			condition += ": " + row.Reason
		}
		write(row.ID, row.Project, row.Name, condition, emit.Duration(time.Duration(row.Age)*time.Second), command, row.Log)
	}
	_ = table.Flush()
	return out.String()
}
