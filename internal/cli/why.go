package cli

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"

	"evt/batch"
	"evt/emit"
	"evt/internal/cause"
	"evt/internal/job"
	"evt/internal/line"
	"evt/internal/manual"
	"evt/internal/match"
	"evt/internal/rules"
	"evt/internal/state"
)

var whyCommand = command{manual.Command{
	Name:     "why",
	Usage:    "evt why [FLAGS] [FILE|NAME]",
	Summary:  "show why a log or a job failed",
	About:    "Reads all of a log, a job's output or standard input, and prints the cause in one event. It gives no verdict: exit 0 if it found trouble, else 1.",
	Takes:    manual.Files | manual.Jobs,
	Examples: []manual.Example{{Does: "Explain a failed CI run", Line: "gh run view --log-failed | evt why"}},
}, func() grammar { return new(whyFlags) }}

type whyFlags struct {
	Source  path  `arg:"" optional:""`
	Exclude texts `placeholder:"RE" group:"Selecting" help:"Ignore the lines that match."`
	sizeFlags
	outputFlags
}

func (f *whyFlags) execute([]string) (int, error) {
	exclude, err := rules.Patterns(state.Rules{}, "--exclude", f.Exclude)
	if err != nil {
		return 0, err
	}
	event := emit.Event{Seq: 1, Time: time.Now()}
	log, failed, err := f.open(&event)
	if err != nil {
		return 0, err
	}
	digest := cause.New().NewDigest(match.New(exclude...))
	if err := line.DrainAll(log, true, func(text line.Text) bool { digest.Add(text.Block); return true }); !errors.Is(err, io.EOF) {
		return 0, fmt.Errorf("cannot read %s: %s", cmp.Or(string(f.Source), "standard input"), emit.PlainError(err))
	}
	explanation, exit := digest.Explain(), 0
	if !explanation.Trouble && !failed {
		explanation.Lines, exit = explanation.Last, 1
		event.Notes = append(event.Notes, "no sign of trouble")
	}
	valves := f.valves(f.JSON)
	format := emit.Format{JSON: f.JSON, Width: valves.Width, Fold: valves.Fold, Locate: func([]byte) (from, to int) { return 0, 0 }}
	_, err = os.Stdout.Write(format.Render(format.Fit(event, batch.New(valves.Limits, format.Locate, nil), explanation.Lines, valves.Bytes)))
	return exit, err
}

// open returns the log. For a job it adds a note, and says whether that failed.
func (f *whyFlags) open(event *emit.Event) (log io.Reader, failed bool, err error) {
	source := string(f.Source)
	if source == "" && isatty.IsTerminal(os.Stdin.Fd()) {
		return nil, false, errors.New("name a file or a job, or pipe a log in")
	} else if source == "" || source == "-" {
		return os.Stdin, false, nil
	}
	info, err := os.Stat(source)
	// A job is often named after its program or its folder.
	if jobs, missing := findJobs([]string{source}); missing == nil {
		return openJobLog(jobs[0], event)
	} else if errors.Is(err, fs.ErrNotExist) && job.CheckName(source) == nil {
		return nil, false, fmt.Errorf("there is no file %s, and %w", source, missing)
	}
	if err == nil && info.IsDir() {
		return nil, false, fmt.Errorf("%s is a folder; name a log in it", source)
	}
	if log, err = os.Open(source); err == nil && strings.HasSuffix(source, ".gz") {
		log, err = gzip.NewReader(log)
	}
	return log, false, err
}

func openJobLog(j *job.Job, event *emit.Event) (log io.Reader, failed bool, err error) {
	status, err := j.Status()
	size, _ := j.LogEnd()
	result := "it has no result yet"
	verdict := status.Current()
	if verdict != nil {
		result = fmt.Sprintf("%s, %s, %s ago", status.State(), verdict.Reason, emit.Duration(time.Since(verdict.At)))
	}
	event.Notes = append(event.Notes, fmt.Sprintf("%s: %s; output in %s", j.Name, result, j.LogPath()))
	return j.OpenLog(0, size), verdict != nil && verdict.Word == emit.Failed, err
}
