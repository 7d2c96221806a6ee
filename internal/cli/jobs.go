package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/job"
	"evt/internal/manual"
	"evt/internal/proc"
	"evt/internal/state"
	"evt/internal/subject/announce"
	watched "evt/internal/subject/job"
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
	// State is running, done, failed, stopped, unknown or damaged.
	State   string    `json:"state"`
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
	here, err := job.Here()
	if err == nil {
		_, err = here.Names()
	}
	if err != nil {
		return 0, err
	}
	projects := func() []job.Project { return []job.Project{here} }
	if f.All {
		projects = job.Everywhere
	}
	if f.Watch {
		return f.announce(projects)
	}
	var rows []listed
	for _, project := range projects() {
		names, err := project.Names()
		if err != nil {
			return 0, err
		}
		rows = append(rows, describeJobs(project, names)...)
	}
	slices.SortStableFunc(rows, func(a, b listed) int { return a.Started.Compare(b.Started) })
	return show(f.render(rows), nil)
}

// describeJobs reads the records on all CPUs, and leaves out those that have just been deleted.
func describeJobs(project job.Project, names []string) []listed {
	rows, step := make([]listed, len(names)), runtime.GOMAXPROCS(0)
	var readers sync.WaitGroup
	for first := range min(step, len(names)) {
		readers.Go(func() {
			for i := first; i < len(names); i += step {
				if row, err := describeJob(project, names[i]); err == nil {
					rows[i] = row
				} else if !errors.Is(err, fs.ErrNotExist) {
					rows[i] = listed{Name: names[i], State: "damaged", Reason: err.Error()}
				}
			}
		})
	}
	readers.Wait()
	return slices.DeleteFunc(rows, func(row listed) bool { return row.Name == "" })
}

func describeJob(project job.Project, name string) (listed, error) {
	j, err := project.Read(name)
	if err != nil {
		return listed{}, err
	}
	row := listed{Name: name, Started: j.Started, Command: j.Command, Project: j.Project, Folder: j.Folder, Log: cmp.Or(j.Log, j.LogPath())}
	status, err := j.Status()
	running := status.Ended.IsZero() && j.Running()
	if status.Ended.IsZero() && !running {
		// It may have ended between the two looks.
		status, err = j.Status()
	}
	if !proc.Identity(status.Process).Hidden() {
		row.Pid = status.Process.Pid
	}
	switch row.Ended, row.Age = status.Ended, int(time.Since(cmp.Or(status.Ended, j.Started)).Seconds()); {
	case running:
		row.State = "running"
	case err != nil:
		row.State, row.Reason = "damaged", err.Error()
	case status.Ended.IsZero():
		row.State, row.Reason = "unknown", "its keeper vanished"
	case status.Stopped:
		row.State, row.Status = "stopped", &status.Code
	case status.Code == 0:
		row.State, row.Reason, row.Status = "done", job.Result(status), &status.Code
	default:
		row.State, row.Reason, row.Status = "failed", job.Result(status), &status.Code
	}
	return row, nil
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
	write := func(project string, cells ...string) {
		if f.All {
			cells = slices.Insert(cells, 1, project)
		}
		for i, cell := range cells {
			cells[i] = emit.Inert(cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	write("PROJECT", "NAME", "STATE", "AGE", "COMMAND", "LOG")
	for _, row := range rows {
		words := make([]string, len(row.Command))
		for i, word := range row.Command {
			words[i] = shellWord(word)
		}
		condition, command := row.State, string(batch.Clip([]byte(strings.Join(words, " ")), 0, 0, commandWidth))
		if row.State == "damaged" {
			row.Log = row.Reason
		} else if row.Reason != "" {
			condition += ", " + row.Reason
		}
		write(row.Project, row.Name, condition, emit.Duration(time.Duration(row.Age)*time.Second), command, row.Log)
	}
	_ = table.Flush()
	return out.String()
}

func (f *jobsFlags) announce(projects func() []job.Project) (int, error) {
	p, err := defaultPlan(f.outputFlags)
	if err != nil {
		return 0, err
	}
	// A standing monitor has no reader to keep awake, and no status to show.
	p.tees, p.Outbox.Heartbeat, p.Outbox.Seq = true, 0, new(atomic.Int64)
	p.connect()
	return p.watch(&announce.Subject{Projects: projects, Outbox: p.Outbox, Judge: func(j *job.Job, progress state.JobProgress) (*watched.Subject, error) {
		rules := recorded(j, progress)
		rules.Match, rules.MatchIf, rules.Crashes = nil, nil, false
		s, err := new(jobFlags).subjectFor(rules, &plan{Config: p.Config})
		if err == nil {
			s.RecordKey = doneKey(j.Rules)
		}
		return s, err
	}}), nil
}
