package cli

import (
	"fmt"
	"os"
	"runtime/debug"

	"github.com/mattn/go-isatty"

	"evt/emit"
	"evt/internal/proc"
	"evt/internal/watch"
)

// uncutLineMemory makes the collector keep up when lines of 16 MiB print whole.
const uncutLineMemory = 72 << 20

// run connects the watch to signals, standard output and the terminal.
func (p *plan) run() (exit int, err error) {
	p.world.Signals = proc.NotifyEnding()
	p.world.Output, p.world.ReaderGone = os.Stdout, emit.ReaderGone(os.Stdout)
	colour := os.Getenv("NO_COLOR") == ""
	p.config.Colour = colour && isCapableTerminal(os.Stdout) && !p.config.JSON
	if isCapableTerminal(os.Stderr) {
		status := emit.NewStatus(os.Stderr, os.Stdout, p.config.Valves.Timeout, colour)
		p.world.Output, p.world.Saw, p.world.Ended = status, status.Saw, status.Close
	}
	if limits := p.config.Valves.Limits; limits.Width == 0 && limits.Bytes == 0 && !p.config.NameStreams {
		debug.SetMemoryLimit(uncutLineMemory)
	}
	result := watch.Run(p.config, p.start(), p.world)
	if result.WriteError != nil {
		// With standard output broken, this is the only way not to end in silence.
		fmt.Fprintln(os.Stderr, "evt: cannot print:", result.WriteError)
	}
	return result.Exit, nil
}

func isCapableTerminal(file *os.File) bool {
	return isatty.IsTerminal(file.Fd()) && os.Getenv("TERM") != "dumb"
}
