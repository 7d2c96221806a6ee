// Package devserver judges how a server has taken an edit. It needs no table of tools, and is
// pure: output, probes, the listening process and the time go in, and an answer comes out.
package devserver

import (
	"bytes"
	"slices"
	"time"

	"evt/internal/record/state"
	"evt/internal/sys/edits"
	"evt/internal/sys/ready"
	"evt/internal/sys/times"
	"evt/internal/text/kind"
	"evt/internal/text/line"
	"evt/internal/text/scan"
)

const (
	// noticeTime is how long a server may take to notice an edit.
	noticeTime = 2500 * time.Millisecond
	// Output has settled after quietTime with no new kind of line, or else after maxSettle.
	quietTime = 500 * time.Millisecond
	maxSettle = 3 * time.Second
	// maxBuild is how long use of the CPU is taken for a build, while the old process still answers.
	maxBuild = 30 * time.Second
	// retryInterval is the pause after a probe that failed. One that the server has
	// worked on, and logged, has the longer one, in which the server can come to rest.
	retryInterval  = 250 * time.Millisecond
	repeatInterval = 2 * time.Second
	// lookBack is how long before an edit the output shows whether the job tells of edits to that file.
	lookBack = 30 * time.Second
	// maxChanged bounds the files that an error may be blamed on, as after a change of branch.
	maxChanged = 500
	// MaxOutput bounds the output that is judged, and maxKinds the kinds of line that are remembered.
	MaxOutput = 4 << 20
	maxKinds  = 100_000
)

// A Question is someone asking how a server stands, perhaps just after an edit.
type Question struct {
	Asked time.Time
	// Root is the job's folder, and Edits are those since its start, newest first.
	Root  string
	Edits []edits.Edit
	// Blind says that the edits cannot be known.
	Blind bool
	// Last is the previous check. Before the first, its times are the job's start and its being ready.
	Last state.LastCheck
	// WasReady is false for a server that has yet to come up. Startup is what it printed until it did.
	WasReady bool
	Startup  []byte
	// BuiltAt is when a builder within the job last wrote what the server may load.
	BuiltAt time.Time
	Rules   *scan.Rules
}

// An Inquiry gathers what answers a Question.
type Inquiry struct {
	Question
	// edit is the newest since the last check, or nil. fresh has the files of all of those.
	edit  *edits.Edit
	fresh files
	// firstEdit is the time of the oldest of those.
	firstEdit time.Time

	// output has size bytes. cut says that some before them are not judged.
	output []piece
	size   int
	cut    bool
	// judged has the findings so far, until more output comes.
	judged map[time.Time]findings
	kinds  map[kind.Kind]bool
	// newsAt is when a new kind of line last came, and busyAt when the job last used the CPU.
	newsAt, busyAt time.Time
	// reactedAt is when a line last told of an edit, and named has the files that such lines gave.
	reactedAt time.Time
	named     []string
	// earlierReaction is the last such line before the newest edit.
	earlierReaction time.Time
	// firstReaction is the first since the last check, and lastLine the last line before the first probe.
	firstReaction time.Time
	lastLine      []byte
	// listener is when the newest listening process started. It is zero while none is seen.
	// restartedAt is the same for one that the edit has brought.
	listener, restartedAt time.Time

	// The first probe began at firstProbe, and the latest at probeBegan.
	firstProbe, probeBegan time.Time
	probing                bool
	// round is the last that ended, from roundBegan to probedAt. Its result has been the same since resultAt.
	round                          ready.Round
	roundBegan, probedAt, resultAt time.Time
}

// A piece is some lines that came together.
type piece struct {
	text []byte
	at   time.Time
}

// New begins an Inquiry, which then needs the output from ReadFrom on.
func New(question Question) *Inquiry {
	q := &Inquiry{Question: question, fresh: files{root: question.Root}, kinds: map[kind.Kind]bool{}, judged: map[time.Time]findings{}}
	for _, edit := range q.Edits[:min(len(q.Edits), maxChanged)] {
		if !edit.At.After(q.Last.Asked) {
			break
		}
		q.edit = &q.Edits[0]
		q.fresh.paths = append(q.fresh.paths, edit.Path)
		q.firstEdit = edit.At
	}
	// Use of the CPU shows only after a while.
	q.busyAt = q.Asked.Add(-quietTime / 2)
	return q
}

// ReadFrom returns the time of the first output that matters.
func (q *Inquiry) ReadFrom() time.Time {
	from := q.Last.Answered
	if q.edit != nil {
		from = times.Earlier(q.firstEdit, times.Later(from, q.firstEdit.Add(-lookBack)))
	}
	if trouble := q.Last.Server.Trouble; trouble != nil {
		return times.Earlier(trouble.Since, from)
	}
	return from
}

// start is when the output begins that this check is about.
func (q *Inquiry) start() time.Time {
	if q.edit != nil {
		return q.edit.At
	}
	return q.Last.Answered
}

// Output takes a block of clean lines, and the time at which they came.
func (q *Inquiry) Output(block []byte, at time.Time) {
	var kept []byte
	for _, text := range line.Forward(block) {
		if q.Rules.Ignores(text) {
			continue
		}
		if q.takeReaction(text, at) {
			// What came just before this line is history.
			q.keep(kept, at.Add(-time.Nanosecond))
			kept = nil
		}
		if lineKind, _ := kind.Of(text); !q.kinds[lineKind] && !at.Before(q.start()) {
			q.kinds[lineKind] = true
			q.newsAt = at
		}
		kept = append(append(kept, text...), '\n')
		if q.firstProbe.IsZero() {
			q.lastLine = append(q.lastLine[:0], text...)
		}
	}
	q.keep(kept, at)
}

func (q *Inquiry) keep(text []byte, at time.Time) {
	q.output = append(q.output, piece{text, at})
	q.size += len(text)
	for q.size > MaxOutput {
		q.size -= len(q.output[0].text)
		q.output = q.output[1:]
		q.Missed()
	}
	if len(q.kinds) > maxKinds {
		clear(q.kinds)
	}
	clear(q.judged)
}

// Missed says that some output has been passed over.
func (q *Inquiry) Missed() { q.cut = true }

func (q *Inquiry) takeReaction(text []byte, at time.Time) bool {
	file, reacts := q.fresh.reaction(text)
	if !reacts {
		return false
	}
	if len(q.fresh.paths) == 1 && at.After(q.Last.Answered) {
		// Whatever the line says, only this file has changed.
		file = q.fresh.paths[0]
	}
	if q.firstReaction.IsZero() && at.After(q.Last.Answered) {
		q.firstReaction = at
	}
	if file != "" && !slices.Contains(q.named, file) {
		q.named = append(q.named, file)
	}
	switch {
	case !at.Before(q.start()):
		q.reactedAt = at
	case q.edit != nil && !at.Before(q.firstEdit):
		q.earlierReaction = at
	default:
		return false
	}
	q.newsAt = at
	// The lines of each restart are the same, and are news each time.
	clear(q.kinds)
	return true
}

// outputWhen returns the pieces whose time fits.
func (q *Inquiry) outputWhen(fits func(time.Time) bool) []byte {
	var text bytes.Buffer
	for _, p := range q.output {
		if fits(p.at) {
			text.Write(p.text)
		}
	}
	return text.Bytes()
}

// Busy takes the time at which the job last used the CPU.
func (q *Inquiry) Busy(at time.Time) { q.busyAt = times.Later(q.busyAt, at) }

// Listening takes the start of the newest process that listens, or the zero time if none does.
func (q *Inquiry) Listening(started time.Time) {
	q.listener = started
	// One that starts after a probe may be a worker for that very request.
	beforeProbes := q.firstProbe.IsZero() || started.Before(q.firstProbe) || q.restartedAt.IsZero()
	if q.edit != nil && started.After(q.edit.At) && beforeProbes {
		q.restartedAt = times.Later(q.restartedAt, started)
	}
}

// reacted reports a reaction to the newest edit.
func (q *Inquiry) reacted() bool { return !q.changedAt().IsZero() }

// earlierRestart returns when an edit before that brought a new listener, or the zero time.
func (q *Inquiry) earlierRestart() time.Time {
	if q.edit != nil && q.listener.After(q.firstEdit) && q.listener.Before(q.edit.At) {
		return q.listener
	}
	return time.Time{}
}

func (q *Inquiry) reactedAtAll() bool {
	return q.reacted() || !q.earlierReaction.IsZero() || !q.earlierRestart().IsZero()
}

// isAtWork reports a reload that has been announced and has not ended, while the old process listens.
func (q *Inquiry) isAtWork() bool {
	isOld := q.edit != nil && !q.listener.IsZero() && !q.listener.After(q.firstEdit)
	return isOld && q.reactedAtAll() && announcesWork().Match(bytes.TrimSpace(q.lastLine))
}

// noticedAt is when the server has had its time to notice the edit.
func (q *Inquiry) noticedAt() time.Time {
	memory := q.Last.Server
	inPlace := memory.Reloads && len(memory.Restarts) == 0
	switch {
	case q.edit == nil && (q.Blind || memory.Reloads):
		// The edit may be one that evt cannot see.
		return q.Asked.Add(noticeTime)
	case q.edit == nil:
		return q.Asked
	case q.reactedAt.After(q.BuiltAt) && (inPlace || q.restartedAt.After(q.BuiltAt)):
		return q.reactedAt
	}
	// Even after a line that says so, the old process may answer for a while.
	return times.Later(q.edit.At, q.BuiltAt).Add(noticeTime)
}

// settled reports that the job has said and done all that it will about what happened at since.
func (q *Inquiry) settled(since, now time.Time) bool {
	quiet := now.Sub(q.newsAt) >= quietTime || now.Sub(since) >= maxSettle
	mayBeBuilding := q.reactedAtAll() && now.Sub(q.busyAt) < quietTime && now.Sub(since) < maxBuild
	return quiet && !mayBeBuilding
}

// StartsProbe reports that the checks are to be tried now. Their round goes to Probed.
func (q *Inquiry) StartsProbe(now time.Time) bool {
	pause := retryInterval
	if q.round.ServerError || q.round.Refused {
		pause = repeatInterval
	}
	switch {
	case q.probing || now.Before(q.noticedAt()):
		return false
	case q.firstProbe.IsZero() && q.isAtWork() && !q.hasRested(idleTime, now):
		return false
	case q.hasRound() && (q.round.Holds() || now.Sub(q.probedAt) < pause):
		return false
	case !q.hasRound() && !q.settled(times.Later(q.noticedAt(), q.Asked), now):
		return false
	}
	if q.firstProbe.IsZero() {
		q.firstProbe = now
	}
	q.probing = true
	q.probeBegan = now
	return true
}

// Probed takes the round that StartsProbe has asked for.
func (q *Inquiry) Probed(round ready.Round, now time.Time) {
	q.probing = false
	if q.probeBegan.Before(q.changedAt()) {
		return
	}
	if !q.hasRound() || round.Holds() != q.round.Holds() || round.ServerError != q.round.ServerError {
		q.resultAt = now
	}
	q.round = round
	q.roundBegan = q.probeBegan
	q.probedAt = now
}

// changedAt is when the server last showed that it took an edit.
func (q *Inquiry) changedAt() time.Time { return times.Later(q.reactedAt, q.restartedAt) }

// hasRound is false for a probe of the code from before.
func (q *Inquiry) hasRound() bool {
	return !q.roundBegan.IsZero() && !q.roundBegan.Before(q.changedAt())
}
