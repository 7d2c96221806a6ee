package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/mattn/go-isatty"

	"evt/emit"
	"evt/internal/cli/manual"
	"evt/internal/record/spool"
	"evt/internal/sys/fsutil"
	"evt/internal/sys/local"
	"evt/internal/watch/stdin"
)

var filterCommand = command{manual.Command{
	Usage:   "PRODUCER | evt [FLAGS]",
	Summary: "filter standard input",
	About: "Reads standard input. With no --match or --crashes it reports every line, " +
		"unless it is given a sign of success or failure to wait for. The first such line then decides, whatever follows it.",
	Examples: []manual.Example{
		{Does: "Report errors as they come", Line: "tail -F app.log | evt --match ERROR"},
	},
}, func() grammar { return new(filterFlags) }}

type filterFlags struct {
	watchFlags
	onceFlag
	logFlag
	quietFlag
}

// errNoInput is answered with the usage of every command.
var errNoInput = errors.New("nothing is piped in")

func (f *filterFlags) execute([]string) (int, error) {
	p, err := f.plan(f.rules(), awaiting{})
	if err != nil {
		return 0, err
	}
	if isatty.IsTerminal(os.Stdin.Fd()) {
		return 0, errNoInput
	}
	file := stdin.File{File: os.Stdin}
	input := &stdin.Subject{Input: file, Regular: isRegular(os.Stdin), StillOpen: file.StillOpen, QuietEOF: f.QuietEOF}
	if f.QuietEOF {
		// The output is another program's input, and a note would not parse there.
		input.ConditionNote = func(text string) { fmt.Fprintln(os.Stderr, "evt:", emit.Inert(text)) }
	}
	log, err := f.openLog()
	if err != nil {
		return 0, err
	}
	if log != nil {
		if input.Regular && sameFile(log, os.Stdin) {
			return 0, errors.New("--log names the file that is being read, which would grow without end")
		}
		input.Log = log
		p.Outbox.Log = log.Name()
		p.Outbox.LogFailed = input.LogFailed
	}
	local.Widen(os.Stdin)
	p.Outbox.Once = f.Once
	// Ending the watch closes the pipe, which may kill the producer, so a flood ends it only if --flood asks.
	if f.Valves.Flood == nil {
		p.Outbox.Mutes = true
	}
	p.connect()
	input.Options = p.options
	return p.watch(input), nil
}

func (f logFlag) openLog() (*os.File, error) {
	if f.Log == "" {
		return nil, nil
	}
	log, err := spool.Append(fsutil.Absolute(string(f.Log)))
	if err != nil {
		return nil, fmt.Errorf("--log: %w", err)
	}
	return log, nil
}
