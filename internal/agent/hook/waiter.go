package hook

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"evt/internal/agent/host"
)

const (
	// The records are looked at after a part of the time waited so far, within these bounds.
	minLookInterval = 200 * time.Millisecond
	maxLookInterval = time.Second
	lookFraction    = 100
	// gatherTime lets jobs that end together share one wake-up.
	gatherTime = 300 * time.Millisecond
	// midTurnPatience is how long a waiter that began in mid-turn holds news back. If the turn
	// is still going, its next event replaces that waiter, and the model may have asked by itself.
	midTurnPatience = 10 * time.Second
)

// A waiter waits for the news of one conversation's jobs, those to come included.
type waiter struct {
	*hook
	// jobs has those that may yet have news, by their folders.
	jobs map[string]*tracked
	// damage is what the last look could not read.
	damage error
	began  time.Time
}

func newWaiter(h *hook) *waiter {
	w := &waiter{hook: h, jobs: map[string]*tracked{}, began: time.Now()}
	w.findJobs()
	for _, t := range w.jobs {
		t.noteUnreadWatch()
	}
	return w
}

// endTurn delivers what is ready, or else waits in the way that suits the host.
func (h *hook) endTurn() error {
	h.confirmAll()
	w := newWaiter(h)
	if len(w.jobs) == 0 {
		return w.damage
	}
	if err := h.takeOver(); err != nil {
		return err
	}
	done, err := w.try()
	switch {
	case done || h.route.Waiting == host.Nowhere:
	case h.route.Waiting == host.Detached:
		err = h.detach()
	default:
		err = w.wait()
	}
	return errors.Join(w.damage, err)
}

// standBy starts a waiter in case the turn never comes to its end, as after Esc or an API error.
func (h *hook) standBy() error {
	inBackground := h.OnlyWait && h.route.Waiting == host.Background
	if !inBackground && h.route.Waiting != host.Detached {
		return nil
	}
	w := newWaiter(h)
	if len(w.jobs) == 0 {
		return nil
	}
	if err := h.takeOver(); err != nil {
		return err
	}
	if inBackground {
		return w.wait()
	}
	return h.detach()
}

func (w *waiter) wait() error {
	for began := time.Now(); ; {
		time.Sleep(min(max(time.Since(began)/lookFraction, minLookInterval), maxLookInterval))
		if !w.isWanted() {
			return nil
		}
		w.findJobs()
		if done, err := w.try(); done {
			return err
		}
	}
}

// findJobs keeps what it knows of the jobs that it has met.
func (w *waiter) findJobs() {
	jobs, err := w.conversation.Jobs()
	w.damage = err
	known := w.jobs
	w.jobs = map[string]*tracked{}
	for _, j := range jobs {
		t := known[j.Dir()]
		if t == nil {
			t = &tracked{Job: j, host: w.host}
		}
		w.jobs[j.Dir()] = t
	}
	w.leaveToWaits()
}

// try delivers the news that there is. done says that it has, or that there is nothing to wait for.
func (w *waiter) try() (done bool, err error) {
	reports, awaited := w.look()
	if len(reports) == 0 {
		return !awaited, nil
	}
	if !w.pause(awaited) {
		return true, nil
	}
	unlock, err := w.conversation.Lock()
	if err != nil {
		return true, err
	}
	defer unlock()
	if !w.isWanted() {
		return true, nil
	}
	// A watch that starts now finds the verdict reported, and none has told it since the first look.
	defer w.lockWatchesOut()()
	reports, awaited = w.look()
	if len(reports) == 0 {
		return !awaited, nil
	}
	return true, w.tell(reports, w.wake)
}

// pause comes between news and its wake-up. It is false if the waiter was dismissed meanwhile.
func (w *waiter) pause(othersAwaited bool) bool {
	var pause time.Duration
	if othersAwaited {
		pause = gatherTime
	}
	if event := w.input.event(); event == prompt || event == toolResult {
		pause = midTurnPatience
	}
	if w.detached && w.route.Doubt != nil {
		pause = max(pause, w.route.Doubt(w.began))
	}
	for end := time.Now().Add(pause); time.Now().Before(end); {
		time.Sleep(min(time.Until(end), minLookInterval))
		if !w.isWanted() {
			return false
		}
	}
	return true
}

func (w *waiter) lockWatchesOut() (release func()) {
	var releases []func()
	for _, t := range w.jobs {
		releases = append(releases, t.lockWatchesOut())
	}
	return func() {
		for _, release := range releases {
			release()
		}
	}
}

// look returns each job's report, failures first, and whether any other job is worth waiting for.
func (w *waiter) look() (reports []report, awaited bool) {
	blocking := w.route.Waiting == host.Blocking
	for _, dir := range slices.Sorted(maps.Keys(w.jobs)) {
		t := w.jobs[dir]
		w.confirmRead(t.Job)
		found, pending, err := t.look(blocking, time.Now())
		if err != nil {
			w.damage = errors.Join(w.damage, err)
		}
		if found != nil {
			reports = append(reports, *found)
		}
		awaited = awaited || pending
	}
	slices.SortStableFunc(reports, compareReports)
	return reports, awaited
}

// tell hands the reports to the host through deliver. The conversation must be locked.
func (w *waiter) tell(reports []report, deliver func(text string) error) error {
	reports = reports[:min(len(reports), maxReports)]
	project := w.project()
	for _, r := range reports {
		r.Job.SeenFrom(project)
		// What could not be marked as delivered would wake the model after every turn.
		if err := r.Job.Advance(r.before); err != nil {
			return fmt.Errorf("%s has a verdict, for evt wait to give, but its record cannot be written: %w", r.Job.Name, err)
		}
	}
	text := render(reports)
	// This comes first, since the host may confirm the text before deliver returns.
	kept, err := w.keepUntilConfirmed(text)
	if err != nil {
		return err
	}
	if err := deliver(text); err != nil {
		return errors.Join(err, os.Remove(kept))
	}
	for _, r := range reports {
		err = errors.Join(err, r.Job.Advance(r.after))
	}
	return err
}
