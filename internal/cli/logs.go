package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/cli/list"
	"evt/internal/cli/logs"
	"evt/internal/cli/manual"
	"evt/internal/watch/jobs"
)

var logsCommand = command{manual.Command{
	Name:    "logs",
	Usage:   "evt logs [-n N|all] [-f] [--new] NAME",
	Summary: "print a job's output",
	About: "Prints the last lines of a job's output as clean text, with a progress bar as its last frame. " +
		"It is no watch: it has no verdict, and does not affect evt wait.",
	Takes:    manual.Jobs,
	Examples: []manual.Example{{Does: "See what a server has printed", Line: "evt logs web -n 100"}},
}, func() grammar { return new(logsFlags) }}

type logsFlags struct {
	Names  []string `arg:"" optional:"" sep:"none"`
	Lines  string   `short:"n" default:"40" placeholder:"all|N" group:"Reading" help:"How many of the last lines to print (40)."`
	Follow bool     `short:"f" group:"Reading" help:"Go on printing until the job ends."`
	New    bool     `group:"Reading" help:"Print only what has come since the last evt logs."`
	outputFlags
}

func (f *logsFlags) execute([]string) (int, error) {
	request := logs.Request{New: f.New, Follow: f.Follow, JSON: f.JSON}
	var err error
	request.Lines, err = lineCount(f.Lines)
	if err != nil {
		return 0, err
	}
	if len(f.Names) != 1 {
		return 0, errors.New("name one job; evt jobs lists them, and evt follow FILE reads a file")
	}
	found, err := jobs.Find(f.Names)
	if err != nil {
		return 0, err
	}
	request.Job = found[0]
	if !request.Job.HasLog() {
		return 0, ioError{fmt.Errorf("the log of %s has been deleted; evt wait %[1]s still gives its result", request.Job.Handle())}
	}
	if isCapableTerminal(os.Stdout) && !f.JSON {
		request.Columns = func() int {
			columns, _ := list.TerminalColumns()
			return columns
		}
	}
	exit := make(chan int, 1)
	if f.Follow {
		request.Cancel = whenUnwanted(exit)
	}
	if err := logs.Print(os.Stdout, request); err != nil {
		return 0, ioError{fmt.Errorf("cannot print the log of %s: %w", request.Job.Handle(), err)}
	}
	select {
	case code := <-exit:
		return code, nil
	default:
		return 0, nil
	}
}

// whenUnwanted returns a channel that closes at Ctrl-C or when the reader has left, once exit has the code for that.
func whenUnwanted(exit chan<- int) <-chan struct{} {
	unwanted := make(chan struct{})
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, unix.SIGINT)
	go func() {
		select {
		case <-interrupts:
			exit <- emit.Interrupted.Exit() + int(unix.SIGINT)
		case <-emit.ReaderGone(os.Stdout):
			exit <- emit.Interrupted.Exit() + int(unix.SIGPIPE)
		}
		// If a reader that has stopped holds the last lines up, a second Ctrl-C ends evt.
		signal.Stop(interrupts)
		close(unwanted)
	}()
	return unwanted
}

func lineCount(text string) (int, error) {
	if text == "all" {
		return logs.All, nil
	}
	count, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("-n %q: give a number of lines, such as 100, or all", text)
	}
	return int(count), nil
}
