package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"evt/emit"
	"evt/internal/manual"
	"evt/internal/scan"
	"evt/internal/state"
	"evt/internal/subject/follow"
)

var followCommand = command{manual.Command{
	Name:    "follow",
	Usage:   "evt follow [FLAGS] [FILE...]",
	Summary: "watch files and processes",
	About: "Follows files by name, through rotation, from their end. " +
		"A quoted pattern, such as 'logs/**/*.log', also takes the files that come later. With --pid it notices a process that dies without a word.",
	Takes: manual.Files,
	Examples: []manual.Example{
		{Does: "Watch a log, losing nothing between watches", Line: "evt follow app.log --match ERROR --crashes --state app.evt"},
		{Does: "Wait for a result, a death or a hang", Line: "evt follow train.log --pid 4711 --done-file out/final.json --stall 10m"},
	},
}, func() grammar { return new(followFlags) }}

type followFlags struct {
	Files    []path  `arg:"" optional:"" sep:"none"`
	Pid      pids    `placeholder:"PID" group:"Following" help:"Judge the files when all these are gone."`
	DoneFile []path  `sep:"none" placeholder:"FILE" group:"Following" help:"End as DONE once each FILE is written."`
	From     *string `enum:"start,end" placeholder:"start|end" group:"Following" help:"Accept, or ignore, what is there already."`
	Need     *need   `placeholder:"all|any|N" group:"Following" help:"How many files need their done line (any)."`
	stateFlag
	watchFlags
	onceFlag
}

func (f *followFlags) execute([]string) (int, error) {
	p, err := f.plan(f.rules(), awaiting{success: len(f.DoneFile) > 0, verdict: len(f.Pid) > 0})
	if err != nil {
		return 0, err
	}
	selection := &p.options.Select
	switch {
	case slices.Contains(f.Files, "-"):
		return 0, errors.New("follow needs files by name; for standard input leave out the word follow")
	case len(f.Files) == 0 && (len(f.Pid)+len(f.DoneFile) == 0 || selection.Decides() || selection.Reports()):
		return 0, errors.New("name a file to read: evt follow FILE; only --pid and --done-file work without one")
	}
	followed, sources := &follow.Subject{Pids: f.Pid, Outputs: []*os.File{os.Stdout, os.Stderr}}, state.Sources{Pids: f.Pid}
	sources.Files, followed.Paths = distinct(f.Files)
	sources.DoneFiles, followed.DoneFiles = distinct(f.DoneFile)
	if err := f.check(followed.Paths, selection); err != nil {
		return 0, err
	}
	if f.Need != nil && *f.Need != 1 {
		followed.Need, selection.ReadsOn = int(*f.Need), true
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
	p.expireByDefault()
	p.connect()
	if followed.Options, followed.State = p.options, p.state; f.State != "" {
		followed.StatePath = absolute(string(f.State))
	}
	return p.watch(followed), nil
}

// distinct returns each path once, in its absolute form and as it was given.
func distinct(paths []path) (whole, given []string) {
	seen := map[string]bool{}
	for _, p := range paths {
		if key := absolute(string(p)); !seen[key] {
			seen[key], whole, given = true, append(whole, key), append(given, string(p))
		}
	}
	return whole, given
}

func (f *followFlags) check(paths []string, selection *scan.Options) error {
	output, _ := os.Stdout.Stat()
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case strings.HasPrefix(path, "ws://"), strings.HasPrefix(path, "wss://"):
			return errors.New("follow reads files only; for a WebSocket use evt ws URL")
		case follow.IsPattern(path) && !doublestar.ValidatePathPattern(path):
			return fmt.Errorf("the pattern %s has a bracket that is not closed; put a backslash before a plain one", path)
		case len(paths) == 1 && err == nil && info.Mode().IsRegular() && os.SameFile(info, output):
			return fmt.Errorf("%s is evt's own output, which would grow without end", path)
		}
	}
	switch {
	case f.Need == nil:
	case !selection.Done.Given():
		return errors.New("--need counts the files that have a done line; add --done RE")
	case int(*f.Need) > len(paths) && !slices.ContainsFunc(paths, follow.IsPattern):
		return fmt.Errorf("--need %d is more than the %s named", *f.Need, emit.Count(len(paths), "file"))
	}
	return nil
}
