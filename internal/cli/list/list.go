// Package list describes jobs for evt jobs, as a table or as JSON.
package list

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"evt/emit"
	"evt/internal/keeper"
	"evt/internal/keeper/watcher"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/secret"
)

// damaged is the state of a job whose record cannot be read.
const damaged = "damaged"

// A Row is one job in the table, or a line of JSON.
type Row struct {
	Name string `json:"name"`
	// State is what record.Status.State gives, or damaged.
	State   string     `json:"state"`
	Running bool       `json:"running"`
	Role    state.Role `json:"role,omitempty"`
	ID      string     `json:"id,omitempty"`
	Reason  string     `json:"reason,omitempty"`
	Status  *int       `json:"status,omitempty"`
	Pid     int        `json:"pid,omitempty"`
	Started time.Time  `json:"started,omitzero"`
	Ended   time.Time  `json:"ended,omitzero"`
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
	// swept says that its record was deleted while it was being listed.
	swept bool
}

// Describe returns the jobs' rows, oldest first.
func Describe(entries []record.Entry) []Row {
	rows := make([]Row, len(entries))
	record.InParallel(len(entries), func(i int) { rows[i] = describeJob(entries[i]) })
	rows = slices.DeleteFunc(rows, func(row Row) bool { return row.swept })
	slices.SortStableFunc(rows, func(a, b Row) int { return a.Started.Compare(b.Started) })
	return rows
}

func describeJob(entry record.Entry) Row {
	if entry.Err != nil {
		return Row{Name: entry.Name, State: damaged, Reason: entry.Err.Error(), trouble: entry.Err.Error()}
	}
	j := entry.Job
	row := Row{
		Name: entry.Name, ID: j.ID, Started: j.Started, Command: secret.MaskCommand(j.Command),
		Project: j.Project, Folder: j.Folder, Log: cmp.Or(j.Log, j.LogPath()),
	}
	status, err := keeper.Status(j)
	if err != nil {
		row.State = damaged
		row.Reason = err.Error()
		row.trouble = row.Reason
		row.swept = j.Swept()
		return row
	}
	row.State = status.State()
	row.Role = status.Role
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
	} else if build := status.Find(state.Build); build != nil && row.trouble == "" {
		row.Reason = build.Reason + ", and the job goes on"
		row.trouble = row.Reason
	}
	return row
}

func (row *Row) describeActivity(status record.Status) {
	now := time.Now()
	row.Quiet = new(int(now.Sub(cmp.Or(status.OutputAt, row.Started)).Seconds()))
	row.Progress = status.Progress.Text
	if status.Queued != "" {
		row.Quiet = nil
		row.Reason = status.Queued
		row.trouble = status.Remote.Title() + ": " + status.Queued
	}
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

func (row *Row) describeVerdict(verdict *state.Verdict) {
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

// JSON returns a line for each job.
func JSON(rows []Row) string {
	var out strings.Builder
	for _, row := range rows {
		// A row holds nothing that cannot be marshalled.
		_ = json.NewEncoder(&out).Encode(row)
	}
	return out.String()
}
