package cli

// These are the flags that commands share. The parser, --help, the man page and
// the completion scripts all come from such structs. A nil valve was not given.

type selectFlags struct {
	Match        patterns `short:"e" placeholder:"RE" help:"Report the lines that match."`
	Done         patterns `placeholder:"RE" help:"End as DONE at a line that matches."`
	Failed       patterns `placeholder:"RE" help:"End as FAILED at a line that matches; beats --done."`
	Exclude      patterns `placeholder:"RE" help:"Ignore the lines that match."`
	IgnoreCase   bool     `short:"i" help:"Ignore case in all patterns."`
	FixedStrings bool     `short:"F" help:"Take all patterns as plain text."`
	WordRegexp   bool     `short:"w" help:"Match whole words only."`
	After        *count   `short:"A" name:"after-context" placeholder:"N" help:"Show N lines after each match."`
	Before       *count   `short:"B" name:"before-context" placeholder:"N" help:"Show N lines before each match."`
	Context      count    `short:"C" placeholder:"N" help:"Show N lines before and after each match."`
	Crashes      bool     `help:"Also report crashes: tracebacks, panics, segfaults, kills."`
	NoTraces     bool     `help:"Do not add a line's stack trace to it."`
	Dedupe       bool     `help:"Count lines that repeat, apart from numbers, ids and times."`
}

type valveFlags struct {
	Timeout   *duration `short:"t" placeholder:"TIME" help:"End as EXPIRED after this long (${timeouts})."`
	Stall     duration  `placeholder:"TIME" help:"End as STALLED after this long with nothing new."`
	Heartbeat duration  `placeholder:"TIME" help:"Print a note after this long without printing."`
	Window    *duration `placeholder:"TIME" help:"Join the lines of this long into one event (${window})."`
	MaxLines  *count    `placeholder:"N" help:"Show at most N lines in an event (${lines})."`
	MaxBytes  *count    `placeholder:"N" help:"Print at most N bytes in an event, and in any 500ms (${bytes})."`
	Width     *count    `placeholder:"N" help:"Print at most N bytes in a line (${width})."`
	Burst     *count    `placeholder:"N" help:"Allow N events in quick succession (${burst})."`
	Refill    *duration `placeholder:"TIME" help:"Then allow one event in this long (${refill})."`
	Flood     *rate     `placeholder:"N/TIME" help:"End as FLOODED, or mute, past this many events (${flood})."`
	NoLimits  bool      `help:"Turn off every limit that is not given; 0 turns off one."`
}

type outputFlags struct {
	JSON    bool `name:"json" group:"Output" help:"Print one JSON object a line."`
	Help    bool `short:"h" group:"Output" help:"Show help."`
	Version bool `group:"Output" help:"Show the version."`
}

func (f *outputFlags) output() *outputFlags { return f }

// watchFlags belong to every command that watches.
type watchFlags struct {
	Select selectFlags `embed:"" group:"Selecting"`
	Valves valveFlags  `embed:"" group:"Limits"`
	outputFlags
}

type onceFlag struct {
	Once bool `group:"Limits" help:"End after the first event."`
}

type logFlag struct {
	Log path `placeholder:"FILE" group:"Output" help:"Append the raw output to FILE."`
}

type stateFlag struct {
	State path `placeholder:"FILE" group:"Re-arming" help:"Go on where the last watch with this FILE stopped."`
}
