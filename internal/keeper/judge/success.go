package judge

import (
	"strings"
	"time"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/ready"
	"evt/internal/sys/times"
	"evt/internal/text/cause"
	"evt/internal/text/scan"
	"evt/valve"
)

const (
	// A done line waits for settleQuiet with no output, but no longer than maxSettle:
	// "listening" may be followed by "address in use".
	settleQuiet = time.Second
	maxSettle   = 3 * time.Second
	// echoTime is how near to a round of checks output is taken for the server's log of that request.
	echoTime = 250 * time.Millisecond
)

// success is how far the signs of success have come.
type success struct {
	// round is the last round of checks, which ended at roundAt.
	round   ready.Round
	roundAt time.Time
	// refusedSince is when the rounds began to be Refused, with no other sign of life since.
	refusedSince time.Time
	// outputAt is the first output after the last round that was not its echo.
	outputAt time.Time
}

// awaitsSuccess reports signs of success that can still make the job ready.
func (j *Judge) awaitsSuccess() bool {
	given := j.config.Select.Done.Given() || len(j.config.Checks) > 0
	return given && !j.verdicts.WasReady && j.failures.first == nil
}

// WantsChecks reports whether further rounds of checks can change anything.
func (j *Judge) WantsChecks() bool {
	inDoubt := j.awaitsSuccess() || j.doubtsServer()
	return len(j.config.Checks) > 0 && inDoubt && !j.Ended() && !j.Stopping()
}

func (j *Judge) checksHold() bool { return len(j.success.round.Obstacles) == 0 }

func (j *Judge) hasDoneLine() bool {
	return !j.config.Select.Done.Given() || j.stream.Decision() == scan.Done
}

func (j *Judge) hasSignsOfSuccess() bool {
	return j.hasDoneLine() && j.checksHold() && !j.buildHoldsBack()
}

// Checked takes a round of checks.
func (j *Judge) Checked(round ready.Round, now time.Time) {
	if !j.WantsChecks() {
		return
	}
	s := &j.success
	worked := !s.outputAt.IsZero() && now.Sub(s.outputAt) > echoTime
	switch {
	case !round.Refused:
		s.refusedSince = time.Time{}
	case s.refusedSince.IsZero() || worked:
		s.refusedSince = now
	}
	s.round = round
	s.roundAt = now
	s.outputAt = time.Time{}
	j.serverChecked(now)
	// UNKNOWN for a 404 is out of date once the server answers otherwise.
	if unready := j.verdicts.Find(state.Unready); unready != nil && unready.Word == emit.Unknown && !round.Refused && !round.Denied {
		j.drop(state.Unready)
	}
	if round.Denied && j.verdicts.Find(state.Unready) == nil && !j.ending.exited {
		j.standUnready(says(state.Unready, emit.Unknown, ready.DeniedReason, round.Obstacles...), now)
	}
	j.Tick(now)
}

func (s *success) sawOutput(now time.Time) {
	if s.outputAt.IsZero() && now.Sub(s.roundAt) > echoTime {
		s.outputAt = now
	}
}

func (j *Judge) standUnready(f finding, now time.Time) {
	f.Unsure = true
	j.stand(f, now)
}

func (j *Judge) considerReady(next *valve.Deadline, now time.Time) {
	if j.coming() != state.Ready {
		return
	}
	at := j.success.roundAt
	if j.config.Select.Done.Given() {
		at = times.Earlier(j.stream.DecidedAt().Add(maxSettle), j.stream.GrewAt().Add(settleQuiet))
	}
	next.Consider(at, func() { j.standReady(now) })
}

func (j *Judge) standReady(now time.Time) {
	var signs []string
	if j.config.Select.Done.Given() {
		signs = append(signs, j.stream.Reason())
	}
	if len(j.config.Checks) > 0 {
		signs = append(signs, j.success.round.Signs)
	}
	reason := strings.Join(signs, ", and ")
	summary := j.stream.Summary(cause.SummaryOptions{Brief: j.config.Select.Done.Given(), FindsErrors: j.ownsItsErrors()})
	if summary.Survived {
		reason += ", " + state.PrintedAnError
	}
	j.verdicts.WasReady = true
	j.server = server{}
	j.drop(state.Stall)
	j.drop(state.Unready)
	j.drop(state.Note)
	j.stand(says(state.Ready, emit.Done, reason, j.success.round.Strangers...).showing(summary.Lines), now)
}
