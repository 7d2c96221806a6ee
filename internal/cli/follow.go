package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"evt/internal/cli/manual"
	"evt/internal/record/state"
	"evt/internal/sys/fsutil"
	"evt/internal/text/scan"
	"evt/internal/text/spell"
	"evt/internal/watch/follow"
	"evt/internal/watch/follow/tail"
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
		{Does: "Watch a job on an ssh host that evt did not start", Line: "evt follow --on gpu1 work/train.log --pid 4711 --done finished"},
	},
}, func() grammar { return new(followFlags) }}

type followFlags struct {
	Files    []path           `arg:"" optional:"" sep:"none"`
	Pid      pids             `placeholder:"PID" group:"Following" help:"Judge the files when all these are gone."`
	DoneFile []path           `sep:"none" placeholder:"FILE" group:"Following" help:"End as DONE once each FILE is written."`
	From     *string          `enum:"start,end" placeholder:"start|end" group:"Following" help:"Accept, or ignore, what is there already."`
	Need     *need            `placeholder:"all|any|N" group:"Following" help:"How many files need their done line (any)."`
	Place    followPlaceFlags `embed:"" group:"Following"`
	stateFlag
	watchFlags
	onceFlag
	nameFlags
}

func (f *followFlags) execute([]string) (int, error) {
	p, err := f.plan(f.rules(), awaiting{success: len(f.DoneFile) > 0, verdict: len(f.Pid) > 0})
	if err != nil {
		return 0, err
	}
	followed := &follow.Subject{Pids: f.Pid, From: f.from(), Outputs: []*os.File{os.Stdout, os.Stderr}}
	sources := state.Sources{Pids: f.Pid}
	sources.Files, followed.Paths = distinct(f.Files)
	sources.DoneFiles, followed.DoneFiles = distinct(f.DoneFile)
	if err := f.check(followed.Paths, &p.options.Select); err != nil {
		return 0, err
	}
	if f.Need != nil && *f.Need != 1 {
		followed.Need = int(*f.Need)
		p.options.Select.ReadsOn = true
	}
	watched, err := f.Place.subject(followed, &sources)
	if err != nil {
		return 0, err
	}
	if f.isJob() {
		return f.runAsJob(f, p, true)
	}
	followed.Began = tellBegan
	if err := p.resume(f.stateFlag, sources); err != nil {
		return 0, err
	}
	p.Outbox.Once = f.Once
	p.expireByDefault()
	p.connect()
	followed.Options = p.options
	followed.State = p.state
	return p.watch(watched), nil
}

func (f *followFlags) from() follow.From {
	switch {
	case f.From == nil:
		return follow.FromUnsaid
	case *f.From == "start":
		return follow.FromStart
	}
	return follow.FromEnd
}

// distinct returns each path once, in its absolute form and as it was given.
func distinct(paths []path) (whole, given []string) {
	seen := map[string]bool{}
	for _, p := range paths {
		key := fsutil.Absolute(string(p))
		if !seen[key] {
			seen[key] = true
			whole = append(whole, key)
			given = append(given, string(p))
		}
	}
	return whole, given
}

func (f *followFlags) check(paths []string, selection *scan.Options) error {
	if len(paths) == 0 && (len(f.Pid)+len(f.DoneFile) == 0 || selection.Decides() || selection.Reports()) {
		return errors.New("name a file to read: evt follow FILE; only --pid and --done-file work without one")
	}
	for _, path := range paths {
		if err := f.checkFile(path); err != nil {
			return err
		}
	}
	if err := checkReadable(paths); err != nil && f.Place.On == nil {
		return err
	}
	for _, path := range f.DoneFile {
		// A bracket alone may well be part of a name, as in pages/[id].html.
		if follow.IsPattern(string(path)) && strings.ContainsAny(string(path), "*?") {
			return fmt.Errorf("--done-file takes no pattern, since evt cannot know how many files %s will match; "+
				"give --done-file for each, or for the one that is written last", path)
		}
	}
	switch {
	case f.Need == nil:
	case !selection.Done.Given():
		return errors.New("--need counts the files that have a done line; add --done RE")
	case int(*f.Need) > len(paths) && !slices.ContainsFunc(paths, follow.IsPattern):
		return fmt.Errorf("--need %d is more than the %s named", *f.Need, spell.Count(len(paths), "file"))
	}
	return nil
}

func (f *followFlags) checkFile(path string) error {
	switch {
	case path == "-":
		return errors.New("follow needs files by name; for standard input leave out the word follow")
	case strings.HasPrefix(path, "ws://"), strings.HasPrefix(path, "wss://"):
		return errors.New("follow reads files only; for a WebSocket use evt ws URL")
	case follow.IsPattern(path) && !doublestar.ValidatePathPattern(path):
		return fmt.Errorf("the pattern %s has a bracket that is not closed; put a backslash before a plain one", path)
	case f.State != "" && fsutil.Absolute(path) == fsutil.Absolute(string(f.State)):
		return fmt.Errorf("--state %s is also a followed file; give the state a path of its own", f.State)
	}
	return nil
}

// checkReadable refuses a command that would read nothing. With other files beside it, as
// the shell makes of logs/*, a compressed file or evt's own output is just passed over.
func checkReadable(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	if !slices.ContainsFunc(paths, func(path string) bool { return !tail.IsCompressed(path) }) {
		return fmt.Errorf("%s is compressed, and follow reads only text; unpack it into evt's standard input, as in zcat FILE | evt --failed RE", paths[0])
	}
	info, err := os.Stat(paths[0])
	output, _ := os.Stdout.Stat()
	if len(paths) == 1 && err == nil && info.Mode().IsRegular() && os.SameFile(info, output) {
		return fmt.Errorf("%s is evt's own output, which would grow without end", paths[0])
	}
	return nil
}
