package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"evt/emit"
	"evt/internal/manual"
	"evt/internal/watch"
)

// A grammar is the flags of one command, which can set up its watch.
type grammar interface {
	common() *commonFlags
	// plan takes what followed --, for a command that starts a program.
	plan(argv []string) (*plan, error)
}

func (f *filterFlags) common() *commonFlags { return &f.Common }
func (f *runFlags) common() *commonFlags    { return &f.Common }
func (f *pollFlags) common() *commonFlags   { return &f.Common }
func (f *followFlags) common() *commonFlags { return &f.Common }

type command struct {
	manual.Command
	newGrammar func() grammar
}

// commands lists the ways to watch. The first, which has no name, is bare evt.
var commands = []command{
	{manual.Command{
		Usage:   "PRODUCER | evt [FLAGS]",
		Summary: "filter standard input",
		About: "Reads standard input. With no --match or --crashes it reports every line, " +
			"unless --done or --failed makes it wait for a verdict.",
		Examples: []manual.Example{
			{Does: "Report errors as they come", Line: "tail -F app.log | evt --match ERROR"},
		},
	}, func() grammar { return new(filterFlags) }},
	{manual.Command{
		Name:    "run",
		Usage:   "evt run [FLAGS] -- PROGRAM [ARG...]",
		Summary: "run a job to its verdict",
		About: "Runs a job and saves its output. Exit 0 is DONE; anything else is FAILED, with the cause. " +
			"If a pattern or a limit ends the watch first, the job goes on. A signal to evt is passed to the job.",
		StartsProgram: true,
		Examples: []manual.Example{
			{Does: "Wait for the tests, and learn why they failed", Line: "evt run -- make test"},
			{Does: "Start a server and wait until it is up", Line: "evt run -w --done 'ready in' -t 2m -- npm run dev"},
		},
	}, func() grammar { return new(runFlags) }},
	{manual.Command{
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
	}, func() grammar { return new(followFlags) }},
	{manual.Command{
		Name:    "poll",
		Usage:   "evt poll [FLAGS] -- PROGRAM [ARG...]",
		Summary: "repeat a check until it has a result",
		About: "Runs a probe again and again, and judges its standard output and exit code. A probe that times out, " +
			"exits 255, or fails with only an error message gave no answer and is retried.",
		StartsProgram: true,
		Examples: []manual.Example{
			{Does: "Check on remote workers, riding out ssh outages", Line: "evt poll --every 45s --done ALL_DONE --failed WORKERS_DEAD -- ssh gpu1 ./check"},
			{Does: "The shell's until", Line: "evt poll --every 2s --done-exit 0 -- test -S db.sock"},
		},
	}, func() grammar { return new(pollFlags) }},
}

// newParser builds the model of one command only, which keeps start-up short.
func newParser(g grammar) *kong.Kong {
	d := watch.DefaultValves()
	return kong.Must(g, kong.Name("evt"), kong.NoDefaultHelp(), kong.Vars{
		"timeouts": fmt.Sprintf("%s; if a verdict is awaited, %s for follow and poll, else none",
			emit.Duration(watchTimeout), emit.Duration(verdictTimeout)),
		"window": d.Window.String(), "lines": strconv.Itoa(d.Lines), "bytes": strconv.Itoa(d.Bytes), "width": strconv.Itoa(d.Width),
		"burst": strconv.Itoa(d.Burst), "refill": d.Refill.String(), "flood": fmt.Sprintf("%d/%.0fs", d.FloodEvents, d.FloodPeriod.Seconds()),
	})
}

// describe returns the commands with their flags, as the manual needs them.
func describe() (described []manual.Command) {
	for _, c := range commands {
		for _, flag := range newParser(c.newGrammar()).Model.Flags {
			f := manual.Flag{Name: flag.Name, Short: flag.Short, Value: flag.PlaceHolder, Help: flag.Help, Group: flag.Group.Title}
			if flag.Enum != "" {
				f.Choices = strings.Split(flag.Enum, ",")
			}
			c.Flags = append(c.Flags, f)
		}
		described = append(described, c.Command)
	}
	return described
}
