package judge

import (
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/ready"
	"evt/internal/sys/times"
	"evt/internal/text/cause"
	"evt/internal/text/kind"
	"evt/internal/text/line"
	"evt/internal/text/match"
	"evt/internal/text/spell"
	"evt/valve"
)

const (
	// A server with a sign of trouble has stuckTime to come up if it gets no further, and otherwise troubleTime.
	stuckTime   = 15 * time.Second
	troubleTime = 2 * time.Minute
	// downTime is how long the checks of a ready server may fail after a crash report.
	downTime = 5 * time.Second
	// Output is examined examineTime after it began, so that a trace is whole. After a crash report that
	// did no harm it is trustTime, since the checks may bring another each time.
	examineTime = time.Second
	trustTime   = 10 * time.Second
	// These bound what is kept of the output between two examinations.
	examinedBytes = 64 << 10
	maxKinds      = 4096
)

// server is what the output and the checks have shown of a server's health.
type server struct {
	// unread has come since unreadAt, and is yet to be examined.
	unread   []byte
	unreadAt time.Time

	// Until it is ready: kinds are those of its lines, and newsAt is when a new one last came.
	kinds  map[kind.Kind]bool
	newsAt time.Time
	// erredAt is the latest error, and serverErrorAt the first of the 5xx answers in a row.
	erredAt, serverErrorAt time.Time
	lastError              []batch.Line
	// troubleAt is the first sign of trouble.
	troubleAt time.Time

	// Once it is ready: crash is the output with a crash report, which came at crashedAt. No round has held since.
	crashHints   *match.Matcher
	crash        []byte
	crashedAt    time.Time
	trustedUntil time.Time

	// told says that the trouble has had its verdict.
	told bool
}

func (j *Judge) takeServerOutput(block []byte, now time.Time) {
	s := &j.server
	if len(j.config.Checks) == 0 || len(block) == 0 {
		return
	}
	if s.unreadAt.IsZero() {
		if j.verdicts.WasReady && !j.mayTellOfCrash(block) {
			return
		}
		s.unreadAt = now
	}
	s.unread = append(s.unread, block...)
	if len(s.unread) > 2*examinedBytes {
		s.unread = slices.Clone(line.WholeLines(true)(s.unread[len(s.unread)-examinedBytes:]))
	}
}

// mayTellOfCrash spares the keeper of a busy server the examination of its log.
func (j *Judge) mayTellOfCrash(block []byte) bool {
	s := &j.server
	if j.config.Keeper != nil || j.doubtsServer() {
		return false
	}
	if s.crashHints == nil {
		s.crashHints = match.New(cause.CrashHints()...)
	}
	return len(s.crashHints.Lines(block)) > 0
}

// doubtsServer reports a server that was ready, and has yet to show that it has survived a crash report.
func (j *Judge) doubtsServer() bool { return !j.server.crashedAt.IsZero() }

func (j *Judge) examineServer(now time.Time) {
	s := &j.server
	text, at := s.unread, s.unreadAt
	s.unread = nil
	s.unreadAt = time.Time{}
	errors := j.rules.Formats.Errors(text, match.New(j.config.Select.Exclude...))
	if j.verdicts.WasReady {
		if errors.Crash {
			s.crash = text
			s.crashedAt = now
			j.success.round = ready.Round{Obstacles: j.config.Checks.Unanswered()}
		}
		return
	}
	hasNews := s.learnKinds(text)
	if hasNews {
		s.newsAt = at
	}
	if len(errors.Lines) == 0 {
		return
	}
	if hasNews && s.told {
		// An edit has brought another error.
		s.told = false
		s.troubleAt = time.Time{}
	}
	s.erredAt = at
	s.lastError = errors.Lines
	for i := range s.lastError {
		s.lastError[i].Offset += max(0, j.stream.Offset()-int64(len(text)))
	}
	j.noteTrouble(at)
}

func (s *server) learnKinds(text []byte) (hasNews bool) {
	if s.kinds == nil || len(s.kinds) > maxKinds {
		s.kinds = map[kind.Kind]bool{}
	}
	for _, l := range line.Forward(text) {
		lineKind, _ := kind.Of(l)
		hasNews = hasNews || !s.kinds[lineKind]
		s.kinds[lineKind] = true
	}
	return hasNews
}

func (j *Judge) noteTrouble(now time.Time) {
	s := &j.server
	switch {
	case s.erredAt.IsZero() && s.serverErrorAt.IsZero() && !j.success.round.WrongPort:
		s.troubleAt = time.Time{}
	case s.troubleAt.IsZero():
		s.troubleAt = now
	}
}

// serverChecked follows the round that has just been taken.
func (j *Judge) serverChecked(now time.Time) {
	s := &j.server
	switch round := j.success.round; {
	case j.verdicts.WasReady && round.Holds():
		*s = server{crashHints: s.crashHints, trustedUntil: now.Add(trustTime)}
		j.drop(state.Unready)
	case !round.ServerError:
		s.serverErrorAt = time.Time{}
	case s.serverErrorAt.IsZero():
		s.serverErrorAt = now
	}
	j.noteTrouble(now)
}

func (j *Judge) considerServer(next *valve.Deadline, now time.Time) {
	s := &j.server
	if !s.unreadAt.IsZero() {
		next.Consider(times.Later(s.unreadAt.Add(examineTime), s.trustedUntil), func() { j.examineServer(now) })
	}
	switch {
	case s.told || j.checksHold() || j.silence.clock.Paused():
	case j.doubtsServer():
		next.Consider(s.crashedAt.Add(downTime), func() { j.standDown(now) })
	case j.mayNeverComeUp():
		j.considerStart(next, now)
	}
}

func (j *Judge) mayNeverComeUp() bool {
	hasOtherVerdict := j.verdicts.WasReady || j.hasFailed() || j.buildFailed()
	if unready := j.verdicts.Find(state.Unready); unready != nil && unready.Word == emit.Unknown {
		hasOtherVerdict = true
	}
	return !j.server.troubleAt.IsZero() && j.config.Rules.Stall == 0 && !hasOtherVerdict
}

func (j *Judge) considerStart(next *valve.Deadline, now time.Time) {
	s := &j.server
	stall := func(reason string) func() {
		return func() {
			s.told = true
			f := says(state.Unready, emit.Stalled, reason, j.obstacles()...)
			lines := j.stream.Explain().Lines
			if s.erredAt.After(s.newsAt) {
				// A short log would be shown whole, with each copy of the error.
				lines = s.lastError
			}
			j.standUnready(f.showing(lines), now)
		}
	}
	sign := "it has printed an error"
	switch {
	case !s.serverErrorAt.IsZero():
		sign = "it keeps answering with an error"
		next.Consider(times.Later(s.serverErrorAt, s.troubleAt).Add(stuckTime), stall(sign))
	case j.success.round.WrongPort:
		sign = "it listens on another port"
		if slices.ContainsFunc(j.config.Checks, func(check ready.Check) bool { return check.Path != "" }) {
			sign = "it listens at no URL that it has printed"
		}
	}
	if !s.erredAt.IsZero() && s.erredAt.Sub(s.newsAt) >= stuckTime {
		next.Consider(now, stall("it keeps printing the same error"))
	}
	j.considerIdle(next, times.Later(j.silence.outputAt, s.troubleAt), stuckTime, now, stall(sign+", and is idle"))
	next.Consider(s.troubleAt.Add(troubleTime), stall(sign+", and is not up "+spell.Duration(troubleTime)+" later"))
}

// standDown is for a server that has died under its reloader.
func (j *Judge) standDown(now time.Time) {
	s := &j.server
	s.told = true
	f := says(state.Unready, emit.Stalled, "it printed a crash report, and its checks fail", j.success.round.Obstacles...)
	// A watcher's build that fails has a verdict of its own.
	f.StateOnly = j.isWatcher() && j.buildFailed()
	j.standUnready(f.showing(j.streamOf(s.crash).Explain().Lines), now)
}
