package judge

import (
	"time"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/ready"
	"evt/internal/sys/times"
	"evt/internal/text/argv"
	"evt/internal/text/spell"
	"evt/valve"
)

const (
	// crashNoteTime is how long a job may be idle after a crash before that is worth a note.
	crashNoteTime = time.Minute
	// lookInterval is how often the processes of a job under suspicion are looked at.
	lookInterval = 3 * time.Second
	// smallestBuffer is the least that a program's buffer holds. A shorter write was flushed.
	smallestBuffer = 1024
)

// silence is what is known about a job that prints nothing.
type silence struct {
	clock    valve.StallClock
	outputAt time.Time
	// examined says that crashed has been worked out for the output so far, and noted that a note has told of it.
	examined, crashed, noted bool

	// activity is what was seen at lookedAt. busyAt is the last look that found the CPU in use.
	activity         proc.Activity
	lookedAt, busyAt time.Time
}

func (j *Judge) sawOutput(size int, now time.Time) {
	s := &j.silence
	s.outputAt = now
	s.examined = false
	s.crashed = false
	s.noted = false
	j.success.sawOutput(now)
	if size < smallestBuffer {
		j.verdicts.MayBuffer = false
	}
}

func (j *Judge) sawProgress(now time.Time) {
	j.silence.clock.Progress(now)
	j.drop(state.Stall)
	if j.conditionNote() == nil {
		j.drop(state.Note)
	}
}

// mayStall is false for a server that is ready, which may well be silent.
func (j *Judge) mayStall() bool {
	if j.verdicts.WasReady || j.ending.exited || j.Stopping() {
		return false
	}
	return j.config.Rules.Stall > 0 && j.coming() == "" && j.verdicts.Find(state.Stall) == nil
}

func (j *Judge) considerSilence(next *valve.Deadline, now time.Time) {
	if j.silence.clock.Paused() {
		return
	}
	if j.mayStall() {
		j.considerStall(next, now)
	}
	if j.verdicts.WasReady || j.hasFailed() || j.buildFailed() || j.verdicts.Find(state.Unready) != nil {
		return
	}
	j.considerCrash(next, now)
	if since := j.success.refusedSince; !since.IsZero() {
		j.considerIdle(next, since, ready.RefusalTime, now, func() {
			details := append(j.obstacles(), ready.RefusalAdvice)
			j.standUnready(says(state.Unready, emit.Unknown, "the job is idle, and its checks look as if they will never hold", details...).showing(j.stream.Last()), now)
		})
	}
}

func (j *Judge) considerStall(next *valve.Deadline, now time.Time) {
	s := &j.silence
	due := s.clock.ActiveAt().Add(j.config.Rules.Stall)
	// Whether it uses the CPU shows only between two looks.
	if firstLook := due.Add(-min(time.Second, j.config.Rules.Stall/2)); s.lookedAt.Before(firstLook) {
		next.Consider(firstLook, func() { j.look(now) })
		return
	}
	if j.heardBy(due) {
		next.Consider(due, func() { j.standStall(now) })
	}
}

func (j *Judge) standStall(now time.Time) {
	j.look(now)
	f := says(state.Stall, emit.Stalled, "no progress for "+spell.Duration(j.silence.clock.Silence(now)))
	if doing := Doing(j.silence.activity, j.silence.busyAt.Equal(now)); doing != "" {
		f.Details = append(f.Details, doing)
	}
	if j.verdicts.MayBuffer {
		f.Details = append(f.Details, "it has no terminal, so its output may only be buffered")
		f.Unsure = true
	}
	if argv.Program(argv.Whole(j.config.Command)) == "srun" {
		f.Details = append(f.Details, "srun's time in the queue counts as silence, and that of evt run -- sbatch does not")
	}
	if j.verdicts.OutputError != "" {
		f.Details = append(f.Details, j.verdicts.OutputError)
		f.Unsure = true
	}
	f.Details = append(f.Details, j.obstacles()...)
	j.stand(f.showing(j.stream.Explain().Lines), now)
}

// Doing words one look at a silent job, which is busy if it has used the CPU since the look before.
func Doing(activity proc.Activity, busy bool) string {
	switch {
	case !activity.Known:
		return ""
	case activity.Stopped:
		return "it is stopped, as by SIGSTOP"
	case busy:
		return "it is using CPU"
	case activity.ReadsInput:
		return "it is waiting for input"
	}
	return "it is asleep"
}

// considerCrash is for a job that outlives its crash: a trainer whose worker has died, say.
func (j *Judge) considerCrash(next *valve.Deadline, now time.Time) {
	s := &j.silence
	switch {
	case !s.examined:
		next.Consider(s.outputAt.Add(lookInterval), func() {
			s.examined = true
			s.crashed = j.stream.EndsInCrash()
		})
	case !s.crashed || s.noted:
	case j.verdicts.Find(state.Stall) == nil:
		j.considerIdle(next, s.outputAt, crashNoteTime, now, func() {
			s.noted = true
			reason := "the output ends in a crash, and the job has been idle for " + spell.Duration(crashNoteTime) + " since"
			j.stand(says(state.Note, "", reason).showing(j.stream.Explain().Lines), now)
		})
	}
}

// considerIdle calls act once the job has used no CPU for as long as limit, counted from since.
func (j *Judge) considerIdle(next *valve.Deadline, since time.Time, limit time.Duration, now time.Time, act func()) {
	s := &j.silence
	due := times.Later(since, s.busyAt).Add(limit)
	if !s.lookedAt.Before(due) {
		if j.heardBy(due) {
			next.Consider(due, act)
		}
		return
	}
	nextLook := times.Later(since, s.lookedAt).Add(lookInterval)
	next.Consider(times.Earlier(nextLook, due), func() { j.look(now) })
}

func (j *Judge) look(now time.Time) {
	s := &j.silence
	if s.lookedAt.Equal(now) {
		return
	}
	activity := j.config.World.Activity()
	// What was used since a look long ago says nothing about now.
	if span := now.Sub(s.lookedAt); span <= 2*lookInterval && activity.CPU-s.activity.CPU > span/proc.BusyShare {
		s.busyAt = now
	}
	s.activity = activity
	s.lookedAt = now
}
