package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/mattn/go-isatty"

	"evt/batch"
	"evt/emit"
	"evt/internal/cli/manual"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/cause"
	"evt/internal/text/line"
	"evt/internal/text/match"
	"evt/internal/text/rules"
	"evt/internal/text/spell"
	"evt/internal/text/unpack"
	"evt/internal/watch/jobs"
)

var whyCommand = command{manual.Command{
	Name:     "why",
	Usage:    "evt why [FLAGS] [FILE|NAME]",
	Summary:  "show why a log or a job failed",
	About:    "Reads all of a log (gzip, zstd, xz and bzip2 too), a job's output or standard input, and prints the cause in one event. It gives no verdict: exit 0 if it found trouble, else 1.",
	Takes:    manual.Files | manual.Jobs,
	Examples: []manual.Example{{Does: "Explain a failed CI run", Line: "gh run view --log-failed | evt why"}},
}, func() grammar { return new(whyFlags) }}

type whyFlags struct {
	Source  path  `arg:"" optional:""`
	Exclude texts `placeholder:"RE" group:"Selecting" help:"Ignore the lines that match."`
	sizeFlags
	outputFlags
}

// Up to smallLogBytes of a log, the heap may grow by smallLogGCPercent before it is collected.
const (
	smallLogBytes     = 512 << 10
	smallLogGCPercent = 300
)

func (f *whyFlags) execute([]string) (int, error) {
	exclude, err := rules.Patterns(state.Rules{}, "--exclude", f.Exclude)
	if err != nil {
		return 0, err
	}
	event := emit.Event{Seq: 1, Time: time.Now()}
	log, job, err := f.open(&event)
	if err != nil {
		return 0, err
	}
	sample := cause.New().NewLogSample(match.New(exclude...))
	valves := f.valves(f.JSON)
	sample.AllCauses = valves.Bytes == 0
	// Preparing the patterns would bring one collection, which is a fifth of the time on a small log.
	usual := debug.SetGCPercent(smallLogGCPercent)
	restore := sync.OnceFunc(func() { debug.SetGCPercent(usual) })
	err = line.DrainAll(log, true, func(text line.Text) bool {
		sample.Add(text.Block)
		if sample.Size() > smallLogBytes {
			restore()
		}
		return true
	})
	if !errors.Is(err, io.EOF) {
		return 0, f.readError(err)
	}
	explanation := sample.Explain()
	if source := string(f.Source); source != "" && source != "-" {
		explanation.SetCommand("evt why --no-limits " + spell.ShellWord(source))
	}
	lines := explanation.Lines
	cause.DropCountAfterEarlyStop(lines, job.command)
	exit := 0
	if !explanation.Trouble && !job.failed {
		lines = explanation.Last
		exit = 1
		event.Notes = append(event.Notes, "no sign of trouble")
	}
	format := emit.Format{JSON: f.JSON, Width: valves.Width, Fold: valves.Fold, Locate: func([]byte) (from, to int) { return 0, 0 }}
	event = format.Fit(event, batch.New(valves.Limits, format.Locate, nil), lines, valves.Bytes)
	_, err = os.Stdout.Write(format.Render(event))
	return exit, err
}

// jobFacts is what a job's record adds to its log. It is empty for any other log.
type jobFacts struct {
	command []string
	failed  bool
}

// open returns the log. For a job it adds a note.
func (f *whyFlags) open(event *emit.Event) (log io.Reader, job jobFacts, err error) {
	source := string(f.Source)
	if source == "" && isatty.IsTerminal(os.Stdin.Fd()) {
		return nil, job, errors.New("name a file or a job, or pipe a log in")
	}
	if source == "" || source == "-" {
		log, err = f.unpacked(os.Stdin)
		return log, job, err
	}
	info, statErr := os.Stat(source)
	if statErr == nil && !info.IsDir() {
		log, err = f.openFile(source)
		// A job is often named after its program, which is no log.
		if _, binary := errors.AsType[*unpack.NotTextError](err); !binary {
			return log, job, err
		}
	}
	found, noJob := jobs.Find([]string{source})
	switch {
	case noJob == nil:
		return openJobLog(found[0], event)
	case errors.Is(statErr, fs.ErrNotExist) && record.CheckName(source) == nil:
		return nil, job, fmt.Errorf("there is no file %s, and %w", source, noJob)
	case statErr != nil:
		return nil, job, fmt.Errorf("cannot read %s: %w", source, errors.Unwrap(statErr))
	case info.IsDir():
		return nil, job, fmt.Errorf("%s is a folder; name a log in it", source)
	}
	return nil, job, err
}

func (f *whyFlags) openFile(name string) (io.Reader, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
	}
	return f.unpacked(file)
}

func (f *whyFlags) unpacked(input io.Reader) (io.Reader, error) {
	text, err := unpack.Text(input)
	if err != nil {
		return nil, f.readError(err)
	}
	return text, nil
}

// readError names the input. Only input that is no log at all is the fault of the command line.
func (f *whyFlags) readError(err error) error {
	name := string(f.Source)
	if name == "" || name == "-" {
		name = "standard input"
	}
	if _, binary := errors.AsType[*unpack.NotTextError](err); binary {
		return fmt.Errorf("cannot read %s: %w", name, err)
	}
	return ioError{fmt.Errorf("cannot read %s: %s", name, spell.Error(err))}
}

func openJobLog(j *record.Job, event *emit.Event) (log io.Reader, job jobFacts, err error) {
	status, err := j.Status()
	size, _ := j.LogEnd()
	result := "it has no result yet"
	verdict := status.Current()
	if verdict != nil {
		result = fmt.Sprintf("%s, %s, %s ago", status.State(), verdict.Reason, spell.Duration(time.Since(verdict.At)))
	}
	event.Notes = append(event.Notes, fmt.Sprintf("%s: %s; evt logs %s", j.Name, result, j.Handle()))
	job = jobFacts{command: j.Command, failed: verdict != nil && verdict.Word == emit.Failed}
	return j.OpenLog(0, size), job, err
}
