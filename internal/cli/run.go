package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/mattn/go-isatty"

	"evt/emit"
	"evt/internal/job"
	"evt/internal/manual"
	"evt/internal/proc"
	"evt/internal/subject"
	watched "evt/internal/subject/job"
)

var runCommand = command{manual.Command{
	Name:    "run",
	Usage:   "evt run [FLAGS] -- PROGRAM [ARG...]",
	Summary: "run a job to its verdict",
	About: "Runs a job and saves its output. Exit 0 is DONE; anything else is FAILED, with the cause. " +
		"If a line, a check or a limit ends the watch first, the job goes on. A signal to evt is passed to the job, unless it has a --name.",
	Takes: manual.Program,
	Examples: []manual.Example{
		{Does: "Run a long job, which outlives this watch", Line: "evt run --name train -- python3 train.py"},
		{Does: "Start a server and wait until it answers", Line: "evt run --name web --http http://localhost:3000/ -- npm run dev"},
	},
}, func() grammar { return new(runFlags) }}

type runFlags struct {
	Name   *string `placeholder:"NAME" group:"The job" help:"Name the job, and let it outlive evt."`
	Detach bool    `short:"d" group:"The job" help:"Start the job and return at once."`
	NoPty  bool    `hidden:"" group:"The job" help:"Give the job a pipe for its output, never a pseudo-terminal."`
	jobFlags
	watchFlags
	logFlag
}

// errOldServer says that a check held before the job was started.
type errOldServer string

func (e errOldServer) Error() string { return string(e) }

func (f *runFlags) execute(argv []string) (int, error) {
	request := job.Request{Named: f.Name != nil || f.Detach, Argv: argv, Rules: f.addTo(f.rules()), Input: jobInput(), Watched: !f.Detach}
	if f.Name != nil {
		request.Name = *f.Name
		if err := job.CheckName(request.Name); err != nil {
			return 0, fmt.Errorf("--name: %w", err)
		}
	}
	if f.Detach && (f.Kill || f.Tee || f.Valves.Timeout != nil) {
		return 0, errors.New("--detach does not watch, so give --kill, --tee and --timeout to evt wait")
	}
	p, err := f.plan(request.Rules, awaiting{verdict: true})
	if err != nil {
		return 0, err
	}
	s, err := f.subjectWith(p.options, request.Rules, p)
	if err != nil {
		return 0, err
	}
	project, err := job.Here()
	if err != nil && request.Named {
		return 0, fmt.Errorf("cannot tell the current folder: %w", err)
	}
	if request.Copy, err = f.openLog(); err != nil {
		return 0, err
	}
	selection := &p.options.Select
	request.Terminal = !f.NoPty && (selection.Reports() || selection.Decides() || len(selection.Exclude) > 0 || p.options.Stall > 0)
	request.Approve = func() error {
		if holding := s.Checks.Holding(); len(holding) > 0 {
			return errOldServer(holding.Signs() + " already, so another server has it")
		}
		return nil
	}
	p.Rearm = ""
	p.connect(&s.Options)
	s.Job, err = project.Start(request)
	settle := func(outcome subject.Outcome) (int, error) {
		p.Outbox.CountsEvents = false
		return p.watch(subject.Settled{Outcome: outcome}), nil
	}
	switch {
	case errors.As(err, new(errOldServer)):
		return settle(subject.Says(emit.Unknown, err.Error(), "the job was not started", "evt jobs shows whether that is one of evt's"))
	case errors.As(err, new(job.LaunchError)):
		return settle(subject.Says(emit.Unknown, "cannot start the job: "+err.Error()))
	case err != nil:
		return 0, err
	case f.Detach:
		return settle(watched.Started(s.Job))
	case s.Job.Log != "":
		p.Outbox.Log, p.Outbox.LogFailed = s.Job.Log, func() bool { status, _ := s.Job.Status(); return status.CopyError != "" }
	}
	// A person can press Ctrl-C again; a host may send nothing more.
	if s.RecordKey = s.DoneKey; !isatty.IsTerminal(os.Stdout.Fd()) && !isatty.IsTerminal(os.Stderr.Fd()) {
		s.SignalGrace = proc.StopGrace
	}
	s.Dedupe = p.Outbox.Dedupe
	return p.watch(s), nil
}

// jobInput returns standard input if it is a pipe or a file. A terminal or a
// socket would never end: hosts give one, and write nothing to it.
func jobInput() *os.File {
	if info, err := os.Stdin.Stat(); err == nil && (info.Mode().IsRegular() || info.Mode()&fs.ModeNamedPipe != 0) {
		return os.Stdin
	}
	return nil
}
