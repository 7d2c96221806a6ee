package keeper

import (
	"encoding/json"
	"errors"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"evt/internal/keeper/judge"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
)

const (
	// saveInterval spaces the saves that bring no verdict, only the time of the last output.
	saveInterval = time.Second
	// The keeper gives its spare memory back startupTime after its start, and whenever restBytes
	// of output are followed by restTime of silence. By then the judge has looked for a crash.
	startupTime = time.Second
	restBytes   = 256 << 10
	restTime    = 4 * time.Second
	// leftoverWait is how long after the job its helpers may take to end, as tee does.
	leftoverWait = 50 * time.Millisecond
)

// A recorder feeds the judge, and stores what that finds. All happens under one
// lock, so a verdict is stored before any later output is in the log: a reader
// that looks at the log's size and then at the status never reads past a verdict.
type recorder struct {
	process process
	frames  *frameWriter
	// stopAsked is set without the lock, before the first signal is sent.
	stopAsked atomic.Bool
	// unsignalled says that no signal has gone to a remote job yet, so what it does is its own.
	unsignalled atomic.Bool
	// kills closes when a verdict calls for the run's --kill, and stored when the result is on record.
	kills, stored chan struct{}
	// wantsChecks gets a value whenever the checks are to begin: at the start, and after a server's crash report.
	wantsChecks chan struct{}

	mu     sync.Mutex
	writer *record.Writer
	judge  *judge.Judge
	// timer calls the judge at tickAt, unless that is zero.
	timer  *time.Timer
	tickAt time.Time
	// checking says that they have begun.
	checking bool
	// exit is the program's, once it has exited.
	exit proc.Status
	// stale says that the stored status is behind, since savedAt.
	stale   bool
	savedAt time.Time
	// sinceRest counts the bytes of output since memory was last given back.
	sinceRest int
	// sends says that the record has once lacked something, so evt gets every status from then on.
	sends bool
}

// startRecorder stores the first status, and tells evt that the job has started.
func startRecorder(writer *record.Writer, config judge.Config, process process, frames *frameWriter, prepare func(*judge.Judge, time.Time)) *recorder {
	r := &recorder{process: process, frames: frames, writer: writer, kills: make(chan struct{}), stored: make(chan struct{})}
	r.wantsChecks = make(chan struct{}, 1)
	now := time.Now()
	config.World = world{r}
	r.judge = judge.New(config, now)
	prepare(r.judge, now)
	if writer.Status.OutputAt.IsZero() {
		writer.Status.OutputAt = now
	}
	writer.Status.Verdicts, _ = r.judge.Publish(writer.LogSize())
	err := writer.Save()
	frames.send(started, nil)

	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil || r.judge.Ended() {
		r.save(now)
	}
	r.timer = time.AfterFunc(0, r.tick)
	time.AfterFunc(startupTime, debug.FreeOSMemory)
	return r
}

// step gives the judge one piece of news, and acts on what comes of it.
func (r *recorder) step(give func(j *judge.Judge, now time.Time)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopAsked.Load() && !r.unsignalled.Load() {
		r.judge.AskedToStop()
	}
	now := time.Now()
	give(r.judge, now)
	if r.judge.Changed() {
		r.save(now)
	}
	if r.judge.WantsChecks() && !r.checking {
		r.checking = true
		r.wantsChecks <- struct{}{}
	}
	if r.judge.Kills() {
		closeOnce(r.kills)
	}
	// A tick that comes too early does no harm, and is cheaper than moving the timer for each line.
	if next := r.judge.NextTick(now); !next.IsZero() && (r.tickAt.IsZero() || next.Before(r.tickAt)) {
		r.tickAt = next
		r.timer.Reset(time.Until(next))
	}
}

func (r *recorder) tick() {
	r.step(func(j *judge.Judge, now time.Time) {
		r.tickAt = time.Time{}
		j.Tick(now)
	})
}

func (r *recorder) output(text []byte) {
	r.step(func(j *judge.Judge, now time.Time) {
		r.sinceRest += len(text)
		afterGap, changed := r.writer.Log(text, now)
		if !j.Ended() {
			r.writer.Status.OutputAt = now
			r.stale = true
		}
		if changed {
			r.save(now)
		}
		if len(afterGap) > 0 {
			r.frames.send(Output, afterGap)
		}
		// A slow disk or reader may have held the job up, which is no silence.
		j.Output(text, time.Now())
	})
}

func (r *recorder) exited(status proc.Status) {
	r.step(func(j *judge.Judge, now time.Time) {
		r.exit = status
		j.Exited(status, now)
	})
}

func (r *recorder) vanished(why error) {
	r.step(func(j *judge.Judge, now time.Time) { j.Vanished(why.Error(), now) })
}

func (r *recorder) doChores() {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	r.writer.Refresh(now)
	if r.sinceRest >= restBytes && now.Sub(r.writer.Status.OutputAt) >= restTime {
		r.sinceRest = 0
		debug.FreeOSMemory()
	}
	if r.writer.CloseGap(now) || r.stale && now.Sub(r.savedAt) >= saveInterval {
		r.save(now)
	}
}

// save stores the status. What the disk refuses is tried again by doChores.
func (r *recorder) save(now time.Time) {
	w := r.writer
	hasNews := r.judge.Changed()
	verdicts, evidence := r.judge.Publish(w.LogSize())
	justEnded := verdicts.End != nil && w.Status.End == nil
	w.Status.Verdicts = verdicts
	if justEnded {
		w.Status.Ended = verdicts.End.At
		w.Status.Code = r.exit.Code
		w.Status.Signal = int(r.exit.Signal)
		w.Status.Stopped = r.judge.Stopping()
		w.Status.Size = verdicts.End.LogSize
	}
	w.AddEvidence(evidence)
	err := w.Save()
	r.savedAt = now
	r.stale = (err != nil || w.HasUnsaved()) && !w.Deleted()

	r.sends = r.sends || err != nil || w.HasUnsaved() || w.Status.Gaps != nil
	if r.sends {
		// It holds nothing that cannot be marshalled.
		text, _ := json.Marshal(update{Status: w.Status, Evidence: evidence})
		r.frames.send(unsavedStatus, text)
	} else if hasNews && !justEnded {
		r.frames.nudge()
	}
	if justEnded {
		r.frames.send(Exited, nil)
	}
	if verdicts.End != nil && (err == nil || w.Deleted()) {
		closeOnce(r.stored)
	}
}

// closeOnce needs the recorder's lock.
func closeOnce(channel chan struct{}) {
	select {
	case <-channel:
	default:
		close(channel)
	}
}

// world answers the judge, which calls it with the recorder's lock held.
type world struct{ *recorder }

func (w world) Activity() proc.Activity { return w.process.Activity() }

func (w world) Leftovers() int {
	select {
	case <-w.process.Childless():
		return 0
	case <-time.After(leftoverWait):
		return w.process.Activity().Count
	}
}

func (w world) Reported(verdict *state.Verdict) bool {
	return w.writer.Job.ReportedToAnyone(verdict)
}

func (w world) FailedBefore() []string { return w.writer.Job.FailedBefore() }

func (w world) Reread(take func([]byte)) error {
	if w.writer.Status.Gaps != nil {
		return errors.New("the log has a gap")
	}
	return w.writer.Job.ReadLines(0, w.writer.LogSize(), take)
}
