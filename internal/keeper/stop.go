package keeper

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/keeper/judge"
	"evt/internal/record"
	"evt/internal/sys/proc"
)

const (
	// lastWordsTime is how long a stopped job's result is waited for. A log on a stuck disk must not hold the keeper.
	lastWordsTime = 3 * time.Second
	// orderPatience is how long a signalled keeper waits for the order of an evt that may have got the same signal.
	orderPatience = time.Second
)

// relayStopRequests passes on each request once.
func (k *jobKeeper) relayStopRequests() {
	var last record.StopRequest
	for range time.Tick(choreInterval) {
		request, ok := k.job.StopRequest()
		if ok && request != last {
			k.stopRequests <- request.Plan
		}
		last = request
	}
}

// passOnSignals makes a signal to the keeper a stop, so a job that saves and exits 0 at a shutdown is not DONE.
func (k *jobKeeper) passOnSignals(signals <-chan os.Signal) {
	for signal := range signals {
		k.recorder.askToStop()
		if !k.job.Named {
			time.Sleep(orderPatience)
		}
		// A second signal would cut a checkpoint short.
		if !k.stopping.Load() {
			k.process.Signal(signal.(unix.Signal))
		}
	}
}

// killPlan is how the run's --kill stops the job.
func (k *jobKeeper) killPlan() proc.StopPlan {
	if k.job.Named {
		return proc.Orderly(unix.SIGTERM, proc.DefaultGrace)
	}
	return proc.Briefly
}

// stop ends the processes, and waits for the result to be stored.
func (k *jobKeeper) stop(plan proc.StopPlan, hurry <-chan struct{}) proc.StopResult {
	k.stopping.Store(true)
	k.recorder.askToStop()
	k.stopChecks()
	found := true
	select {
	case <-k.process.Childless():
		found = false
	default:
	}
	result := k.carryOut(plan, hurry)

	recorded := make(chan struct{})
	go func() {
		k.recorder.stopped(result, found)
		<-k.recorder.stored
		close(recorded)
	}()
	select {
	case <-recorded:
	case <-time.After(lastWordsTime):
	}
	return result
}

// carryOut lets a later request bring the end of the grace forward, or send another signal.
func (k *jobKeeper) carryOut(plan proc.StopPlan, hurry <-chan struct{}) proc.StopResult {
	results := make(chan proc.StopResult, 1)
	go func() { results <- k.process.Stop(plan, hurry) }()
	graceEnd := time.Now().Add(plan.Grace)
	var graceOver <-chan time.Time
	for {
		select {
		case result := <-results:
			return result
		case later := <-k.stopRequests:
			left := time.Until(graceEnd)
			later.Grace = min(later.Grace, left)
			if later.Signal != plan.Signal {
				return k.carryOut(later, hurry)
			}
			if later.Grace < left {
				graceEnd = time.Now().Add(later.Grace)
				graceOver = time.After(later.Grace)
			}
		case <-graceOver:
			return k.carryOut(proc.Orderly(unix.SIGTERM, 0), hurry)
		}
	}
}

// staysAfter reports that the keeper goes on after a stop, since processes here have
// survived it: without a keeper they would lose their output, and the next stop its
// hold on them. It then tells whoever asked for the stop, by taking the request away.
func (k *jobKeeper) staysAfter(result proc.StopResult) bool {
	if result.Err == nil || k.job.Link != nil {
		return false
	}
	k.stopping.Store(false)
	k.job.DropStopRequests()
	return true
}

// askToStop does not wait for a recorder that is stuck.
func (r *recorder) askToStop() {
	r.stopAsked.Store(true)
	// The judge must learn of it even if the job is silent.
	go r.tick()
}

// recallStop is for a job that an earlier keeper signalled just before it lost the link. Its exit 0 is no success.
func (r *recorder) recallStop() {
	r.step(func(j *judge.Judge, _ time.Time) {
		if r.writer.Status.Stopped {
			j.AskedToStop()
		}
	})
}

// stopped stores what a stop has achieved. found says that the job still had processes.
func (r *recorder) stopped(result proc.StopResult, found bool) {
	r.step(func(_ *judge.Judge, now time.Time) {
		status := &r.writer.Status
		status.StopFound = found
		status.StopKilled = result.Killed
		status.StopError = ""
		if result.Err != nil {
			status.StopError = result.Err.Error()
		}
		r.save(now)
	})
}

// allGone takes back a stop's error, once what survived it has ended too.
func (r *recorder) allGone() {
	r.step(func(_ *judge.Judge, now time.Time) {
		if r.writer.Status.StopError != "" {
			r.writer.Status.StopError = ""
			r.save(now)
		}
	})
}
