// Package judge gives a job its verdicts. A Judge is a pure state machine: output,
// rounds of checks, the time and the exit go in, and verdicts come out. It reads
// no clock and no file, and what it needs to know beyond that, it is given as functions.
package judge

import (
	"time"

	"evt/batch"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/ready"
	"evt/internal/text/line"
	"evt/internal/text/match"
	"evt/internal/text/rules"
	"evt/internal/text/scan"
	"evt/valve"
)

// historyBytes is how much of the latest output explains a verdict on a job that runs on.
// It is small, since a keeper holds it for the job's whole life. An exit is explained from the log.
const historyBytes = 1 << 20

// Config is what a job is judged by.
type Config struct {
	// Run has the job's command and all its rules. The next three fields are some of those, made ready.
	state.Run
	// Select has the signs of success and failure among the lines. What it would only report is ignored.
	Select scan.Options
	Begins []match.Pattern
	// Checks are not run here: their rounds come in through Checked.
	Checks ready.Checks
	// MayBuffer says that the output is no terminal, so a program may keep its lines back.
	MayBuffer bool
	// Keeper is set for the Judge of a wait's own signs, to what the job's keeper has found.
	// That Judge gives no verdict on a build or on the exit, but only on those signs.
	Keeper *state.Verdicts
	World  World
	// OthersError, if set, returns an error that another job has printed since this one began.
	OthersError func() []batch.Line
}

// Configure returns the Config of a run. Its World knows nothing but the output.
func Configure(run state.Run) (config Config, err error) {
	config = Config{Run: run, World: Blind{}}
	config.Select, err = rules.Select(run.Rules)
	if err != nil {
		return config, err
	}
	config.Begins, err = rules.Patterns(run.Rules, "--begins", run.Rules.Begins)
	if err != nil {
		return config, err
	}
	config.Checks, err = rules.Checks(run.Rules)
	return config, err
}

// A World answers what a Judge cannot see in the output.
type World interface {
	// Activity is asked for only while the job is silent, or a check is refused.
	Activity() proc.Activity
	// Leftovers counts the processes that still run after the exit.
	Leftovers() int
	// Reported says whether someone has been told a verdict.
	Reported(verdict *state.Verdict) bool
	// Reread passes all output so far again, in cleaned blocks. It fails if some is missing.
	Reread(take func(block []byte)) error
	// FailedBefore names the tests that failed in the previous run of the same command.
	FailedBefore() []string
}

// A Judge is for one goroutine at a time. Time must not go back from call to call.
type Judge struct {
	config   Config
	rules    *scan.Rules
	splitter *line.Splitter
	stream   *scan.Stream

	verdicts state.Verdicts
	// fresh has the verdicts that Publish has yet to pass on, and changed says that it has any news.
	fresh   []finding
	changed bool

	builds   builds
	recent   recent
	failures failures
	success  success
	server   server
	silence  silence
	ending   ending
	link     link
	// conditionNoteAt is when the next note on conditions is to be given, or zero.
	conditionNoteAt time.Time
	// timeoutAskedAt is when a remote job was last looked for after its timeout.
	timeoutAskedAt time.Time
}

// New returns the Judge of a job that starts now.
func New(config Config, now time.Time) *Judge {
	config.Select.Match = scan.Test{}
	config.Select.All = false
	config.Select.Crashes = false
	config.Select.ReadsOn = true
	j := &Judge{config: config, rules: scan.NewRules(config.Select), splitter: line.NewJobSplitter()}
	j.stream = j.newStream()
	j.verdicts.Role = config.FirstRole()
	if config.Keeper != nil {
		j.verdicts.Role = config.Keeper.Role
	}
	j.builds.tracker = j.newTracker(now)
	j.noteBuilds(now)
	j.silence = silence{clock: valve.NewStallClock(config.Rules.Stall, now), outputAt: now}
	j.verdicts.MayBuffer = config.MayBuffer
	j.success.round = ready.Round{Obstacles: config.Checks.Unanswered()}
	j.summarize()
	return j
}

func (j *Judge) newStream() *scan.Stream {
	stream := scan.NewStream(j.rules, scan.StreamOptions{History: true, Progress: j.config.Rules.Stall > 0, Window: exitWait})
	stream.LimitHistory(historyBytes)
	return stream
}

// Output takes what the job has written, as it is.
func (j *Judge) Output(raw []byte, now time.Time) {
	if j.Ended() {
		return
	}
	j.sawOutput(len(raw), now)
	j.split(raw, func(text line.Text) { j.take(text, now) })
	j.summarize()
}

func (j *Judge) split(raw []byte, take func(line.Text)) {
	for len(raw) > 0 {
		n := copy(j.splitter.Space(), raw)
		raw = raw[n:]
		take(line.TextOf(j.splitter, j.splitter.Take(n)))
	}
}

func (j *Judge) takeLines(text line.Text, now time.Time) {
	progress, unread := j.stream.Take(text, now)
	if progress {
		j.sawProgress(now)
	}
	j.takeFailedLine(unread, now)
}

// Tick does all that is due by now.
func (j *Judge) Tick(now time.Time) {
	j.silence.clock.Tick(now)
	for next := j.next(now); next.Due(now); next = j.next(now) {
		next.Do()
	}
	j.summarize()
}

// NextTick returns when to call Tick if nothing else comes. It is the zero time if there is no need.
func (j *Judge) NextTick(now time.Time) time.Time {
	next := j.next(now)
	if tick := j.silence.clock.NextTick(); j.mayStall() && !tick.IsZero() {
		next.Consider(tick, func() {})
	}
	return next.At
}

// next returns what is to be done first. Each action removes its own reason.
func (j *Judge) next(now time.Time) (next valve.Deadline) {
	switch {
	case j.Ended():
	case j.ending.exited:
		j.considerEnd(&next, now)
	default:
		j.considerFailure(&next, now)
		j.considerLink(&next, now)
		if !j.Stopping() {
			j.considerReady(&next, now)
			j.considerBuilds(&next, now)
			j.considerSilence(&next, now)
			j.considerServer(&next, now)
			j.considerConditions(&next, now)
			j.considerTimeout(&next, now)
		}
	}
	return next
}

// Ended reports that the job has its result, after which the Judge takes nothing more.
func (j *Judge) Ended() bool { return j.verdicts.End != nil }
