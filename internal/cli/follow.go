package cli

import (
	"errors"
	"fmt"
	"slices"

	"evt/internal/manual"
	"evt/internal/state"
	"evt/internal/subject/follow"
)

var followCommand = command{manual.Command{
	Name:    "follow",
	Usage:   "evt follow [FLAGS] [FILE...]",
	Summary: "watch files and processes",
	About: "Follows files by name, through rotation, from their end. " +
		"With --pid it notices a job that dies without a word.",
	TakesFiles: true,
	Examples: []manual.Example{
		{Does: "Watch a log, losing nothing between watches", Line: "evt follow app.log --match ERROR --crashes --state app.evt"},
		{Does: "Wait for a result, a death or a hang", Line: "evt follow train.log --pid 4711 --done-file out/final.json --stall 10m"},
	},
}, func() grammar { return new(followFlags) }}

type followFlags struct {
	Files    []path  `arg:"" optional:"" sep:"none"`
	Pid      pids    `placeholder:"PID" group:"Following" help:"Judge the files when all these processes are gone."`
	DoneFile path    `placeholder:"FILE" group:"Following" help:"End as DONE once FILE is written; a .json must parse."`
	From     *string `enum:"start,end" placeholder:"start|end" group:"Following" help:"Accept, or ignore, what is there already."`
	stateFlag
	watchFlags
	onceFlag
}

func (f *followFlags) execute([]string) (int, error) {
	p, err := f.plan(awaiting{success: f.DoneFile != "", verdict: len(f.Pid) > 0, timeout: verdictTimeout})
	if err != nil {
		return 0, err
	}
	needsLines := len(f.Select.Done)+len(f.Select.Failed) > 0 || f.Select.reports()
	switch {
	case slices.Contains(f.Files, "-"):
		return 0, errors.New("follow needs files by name; for standard input leave out the word follow")
	case len(f.Files) == 0 && (len(f.Pid) == 0 && f.DoneFile == "" || needsLines):
		return 0, errors.New("name a file to read: evt follow FILE; only --pid and --done-file work without one")
	}
	followed, sources := &follow.Subject{Pids: f.Pid, DoneFile: string(f.DoneFile)}, state.Sources{Pids: f.Pid}
	for _, file := range f.Files {
		if whole := absolute(string(file)); !slices.Contains(sources.Files, whole) {
			sources.Files, followed.Paths = append(sources.Files, whole), append(followed.Paths, string(file))
		}
	}
	if f.DoneFile != "" {
		sources.DoneFiles = []string{absolute(followed.DoneFile)}
	}
	if f.From != nil {
		followed.From = map[string]follow.From{"start": follow.FromStart, "end": follow.FromEnd}[*f.From]
	}
	if f.State != "" && slices.Contains(sources.Files, absolute(string(f.State))) {
		return 0, fmt.Errorf("--state %s is also a followed file; give the state a path of its own", f.State)
	}
	if err := p.resume(f.stateFlag, sources); err != nil {
		return 0, err
	}
	p.Outbox.Once = f.Once
	p.connect()
	followed.Options, followed.State = p.options, p.state
	return p.watch(followed), nil
}
