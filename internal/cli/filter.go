package cli

import (
	"errors"
	"fmt"
	"os"

	"evt/internal/manual"
	"evt/internal/proc"
	"evt/internal/spool"
	"evt/internal/subject/stdin"

	"github.com/mattn/go-isatty"
)

var filterCommand = command{manual.Command{
	Usage:   "PRODUCER | evt [FLAGS]",
	Summary: "filter standard input",
	About: "Reads standard input. With no --match or --crashes it reports every line, " +
		"unless --done or --failed makes it wait for a verdict.",
	Examples: []manual.Example{
		{Does: "Report errors as they come", Line: "tail -F app.log | evt --match ERROR"},
	},
}, func() grammar { return new(filterFlags) }}

type filterFlags struct {
	watchFlags
	onceFlag
	logFlag
	QuietEOF bool `name:"quiet-eof" group:"Output" help:"Print no verdict when input simply ends."`
}

// errNoInput is answered with the usage of every command.
var errNoInput = errors.New("nothing is piped in")

func (f *filterFlags) execute([]string) (int, error) {
	p, err := f.plan(awaiting{})
	if err != nil {
		return 0, err
	}
	if isatty.IsTerminal(os.Stdin.Fd()) {
		return 0, errNoInput
	}
	input := &stdin.Subject{Input: stdin.SettledReader{File: os.Stdin}, QuietEOF: f.QuietEOF}
	log, err := f.openLog()
	if err != nil {
		return 0, err
	}
	if log != nil {
		if sameRegularFile(log, os.Stdin) {
			return 0, errors.New("--log names the file that is being read, which would grow without end")
		}
		input.Log, p.Outbox.Log, p.Outbox.LogFailed = log, log.Name(), input.LogFailed
	}
	proc.Widen(os.Stdin)
	p.Outbox.Once = f.Once
	p.connect()
	input.Options = p.options
	return p.watch(input), nil
}

func sameRegularFile(a, b *os.File) bool {
	first, err := a.Stat()
	if err != nil {
		return false
	}
	second, err := b.Stat()
	return err == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

func (f logFlag) openLog() (*os.File, error) {
	if f.Log == "" {
		return nil, nil
	}
	log, err := spool.Append(absolute(string(f.Log)))
	if err != nil {
		return nil, fmt.Errorf("--log: %w", err)
	}
	return log, nil
}
