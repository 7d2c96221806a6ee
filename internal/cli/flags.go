package cli

// These are the flags that commands share. The parser, --help, the man page and
// the completion scripts all come from such structs. A nil valve was not given,
// and a hidden flag is left to the man page.

type selectFlags struct {
	Match        texts  `short:"e" placeholder:"RE" help:"Report the lines that match."`
	Done         texts  `placeholder:"RE" help:"End as DONE at a line that matches."`
	Failed       texts  `placeholder:"RE" help:"End as FAILED at such a line; beats --done."`
	MatchIf      texts  `placeholder:"EXPR" help:"Like --match, by the line's fields."`
	DoneIf       texts  `placeholder:"EXPR" help:"Like --done, by the line's fields."`
	FailedIf     texts  `placeholder:"EXPR" help:"Like --failed, by the line's fields."`
	Exclude      texts  `placeholder:"RE" help:"Ignore the lines that match."`
	Crashes      bool   `help:"Also report tracebacks, panics and kills."`
	Dedupe       bool   `help:"Count lines that repeat, instead of printing."`
	Confirm      count  `hidden:"" placeholder:"N" help:"Need N done lines, or for poll N done answers in a row (1)."`
	IgnoreCase   bool   `hidden:"" short:"i" help:"Ignore case in all patterns."`
	FixedStrings bool   `hidden:"" short:"F" help:"Take all patterns as plain text."`
	WordRegexp   bool   `hidden:"" short:"w" help:"Match whole words only."`
	After        *count `hidden:"" short:"A" name:"after-context" placeholder:"N" help:"Show N lines after each match."`
	Before       *count `hidden:"" short:"B" name:"before-context" placeholder:"N" help:"Show N lines before each match."`
	Context      count  `hidden:"" short:"C" placeholder:"N" help:"Show N lines before and after each match."`
	NoTraces     bool   `hidden:"" help:"Do not add a line's stack trace to it."`
}

type valveFlags struct {
	Timeout   *duration `short:"t" placeholder:"TIME" help:"End as EXPIRED after this long; 0 is never."`
	Stall     *duration `placeholder:"TIME" help:"End as STALLED after this long with nothing new."`
	Heartbeat *duration `hidden:"" placeholder:"TIME" help:"Print a note after this long without printing."`
	Window    *duration `hidden:"" placeholder:"TIME" help:"Join the lines of this long into one event (${window})."`
	Burst     *count    `hidden:"" placeholder:"N" help:"Allow N events in quick succession (${burst})."`
	Refill    *duration `hidden:"" placeholder:"TIME" help:"Then allow one event in this long (${refill})."`
	Flood     *rate     `hidden:"" placeholder:"N/TIME" help:"End as FLOODED, or mute, past this many events (${flood})."`
	sizeFlags
}

type sizeFlags struct {
	MaxLines *count `hidden:"" group:"Limits" placeholder:"N" help:"Show at most N lines in an event (${lines})."`
	MaxBytes *count `hidden:"" group:"Limits" placeholder:"N" help:"Print at most N bytes in an event, and in any 500ms (${bytes})."`
	Width    *count `hidden:"" group:"Limits" placeholder:"N" help:"Print at most N bytes in a line (${width})."`
	NoLimits bool   `group:"Limits" help:"Turn off every limit that is not given."`
}

type outputFlags struct {
	JSON    bool `name:"json" group:"Output" help:"Print one JSON object a line."`
	Help    bool `hidden:"" short:"h" group:"Output" help:"Show help."`
	Version bool `hidden:"" group:"Output" help:"Show the version."`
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
	Log path `hidden:"" placeholder:"FILE" group:"Output" help:"Append the raw output to FILE."`
}

type quietFlag struct {
	QuietEOF bool `hidden:"" name:"quiet-eof" group:"Output" help:"Print no verdict when input simply ends."`
}

type stateFlag struct {
	State path `placeholder:"FILE" group:"Re-arming" help:"Go on where the last watch with FILE stopped."`
}

// jobFlags belong to the commands that watch a job.
type jobFlags struct {
	Port  texts `placeholder:"[HOST:]PORT" group:"The job" help:"DONE needs this port to accept a connection."`
	HTTP  texts `name:"http" placeholder:"URL" group:"The job" help:"DONE needs 2xx from this URL, or the job's /PATH."`
	Ready texts `placeholder:"COMMAND" group:"The job" help:"DONE needs this shell command to exit 0."`
	Kill  bool  `group:"The job" help:"Stop the job at its verdict, or after --timeout."`
	Tee   bool  `group:"The job" help:"Also show the raw output, on standard error."`
}
