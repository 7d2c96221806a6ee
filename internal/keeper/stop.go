package keeper

import (
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/keeper/judge"
	"evt/internal/record"
	"evt/internal/sys/local"
	"evt/internal/sys/proc"
)

// lastWordsTime is how long a stopped job's result is waited for. A log on a stuck disk must not hold the keeper.
const lastWordsTime = 3 * time.Second

// relayStopRequests passes on each request once.
func (k *jobKeeper) relayStopRequests() {
	var last record.StopRequest
	for range time.Tick(choreInterval) {
		request, ok := k.job.StopRequest()
		if ok && request != last {
			k.stopRequests <- request.Grace
		}
		last = request
	}
}

func (k *jobKeeper) stopWithin(grace time.Duration) proc.StopResult {
	k.recorder.stopAsked.Store(true)
	// The judge must learn of it even if the job is silent. The stop does not wait for a recorder that is stuck.
	go k.recorder.tick()
	return k.stop(proc.Orderly(unix.SIGTERM, grace), nil)
}

func (k *jobKeeper) stopForVerdict() proc.StopResult {
	if k.job.Named {
		return k.stopWithin(proc.DefaultGrace)
	}
	k.recorder.stopAsked.Store(true)
	return k.stop(proc.Briefly, nil)
}

// stopByOrder ends a job that is tied to evt. After a signal to evt it does not count as stopped: its exit speaks for itself.
func (k *jobKeeper) stopByOrder(o order) {
	if o.code == orderStop {
		k.recorder.stopAsked.Store(true)
	}
	k.stop(o.plan(), o.hurry)
}

// stop ends the processes, and waits for the result to be stored.
func (k *jobKeeper) stop(plan proc.StopPlan, hurry <-chan struct{}) proc.StopResult {
	k.stopChecks()
	found := true
	select {
	case <-k.process.Childless():
		found = false
	default:
	}
	results := make(chan proc.StopResult, 1)
	go func() { results <- k.process.Stop(plan, hurry) }()
	result := k.awaitStop(results, time.Now().Add(plan.Grace))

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

// awaitStop returns the result of the stop that is under way. A later request may bring the end of its grace forward.
func (k *jobKeeper) awaitStop(results <-chan proc.StopResult, graceEnd time.Time) proc.StopResult {
	var graceOver <-chan time.Time
	for {
		select {
		case result := <-results:
			return result
		case grace := <-k.stopRequests:
			end := time.Now().Add(grace)
			if end.Before(graceEnd) {
				graceEnd = end
				graceOver = time.After(grace)
			}
		case <-graceOver:
			return k.process.Stop(proc.Orderly(unix.SIGTERM, 0), nil)
		}
	}
}

// staysAfter reports that the keeper goes on after a stop, since processes here have
// survived it: without a keeper they would lose their output, and the next stop its
// hold on them. It then tells whoever asked for the stop, by taking the request away.
func (k *jobKeeper) staysAfter(result proc.StopResult) bool {
	_, isLocal := k.process.(*local.Process)
	if result.Err == nil || !isLocal {
		return false
	}
	k.job.DropStopRequests()
	return true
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
