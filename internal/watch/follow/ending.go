package follow

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"evt/emit"
	"evt/internal/sys/fsutil"
	"evt/internal/sys/proc"
	"evt/internal/text/spell"
	"evt/internal/watch/follow/donefile"
	"evt/internal/watch/subject"
)

// catchUpTime is how long a busy log is read after its done file, if no line in it could undo that.
const catchUpTime = 2 * time.Second

// An ending is a sign that the watch is over, once the files are read as far as they went when it was seen.
type ending struct {
	pidsGone, filesComplete, doneLines bool
	seenAt                             time.Time
}

func (e ending) isDue() bool { return e.pidsGone || e.filesComplete || e.doneLines }

// noticeEnding returns an outcome if a done file cannot be read.
func (w *watcher) noticeEnding() *subject.Outcome {
	e := ending{seenAt: time.Now(), filesComplete: len(w.doneFiles) > 0}
	e.pidsGone = len(w.pids) > 0 && !slices.ContainsFunc(w.pids, proc.Identity.Alive)
	var open []int
	for i, d := range w.doneFiles {
		complete, err := d.IsComplete(e.pidsGone)
		if err != nil && !fsutil.IsAbsent(err) {
			return unreadable(d.Path, err)
		}
		e.filesComplete = e.filesComplete && complete
		if d.WasOpen {
			open = append(open, i)
		}
	}
	// Nothing tells the order of lines in several files, so all are read once more, and failure wins.
	othersMayFail := w.labelled && w.Select.Failed.Given()
	moreMayMatch := w.Need == NeedAll && len(w.patterns) > 0
	contested := othersMayFail || moreMayMatch || w.backlog != nil
	unconfirmed := contested && !w.confirmed
	w.withLock(func(feed *subject.LockedFeed) {
		e.doneLines = unconfirmed && feed.HasDoneLines()
		if !slices.Equal(open, w.stored.OpenDoneFiles) {
			w.stored.OpenDoneFiles = open
			feed.RequestCheckpoint()
		}
		feed.HoldDone(unconfirmed)
	})
	w.ending = e
	w.set.Ending = e.pidsGone || e.filesComplete
	w.noteIdleDoneFiles()
	return nil
}

// noteIdleDoneFiles is for a pid that never ends, as that of a server which writes a report.
func (w *watcher) noteIdleDoneFiles() {
	isBusy := func(d *donefile.File) bool { return !d.IsIdle() }
	allIdle := len(w.doneFiles) > 0 && !slices.ContainsFunc(w.doneFiles, isBusy)
	awaitsPids := len(w.pids) > 0 && !w.ending.isDue()
	if w.notedPid || !allIdle || !awaitsPids {
		return
	}
	w.notedPid = true
	note := fmt.Sprintf("no change to %s for %s, but %s may write more; if the file alone should decide, leave out --pid",
		strings.Join(w.DoneFiles, ", "), spell.Duration(donefile.IdleTime), pidNames(w.pids))
	w.withLock(func(feed *subject.LockedFeed) { feed.Note(note, true) })
}

// judge ends a look. more says that files are still to be read, and again that the next look is due at once.
func (w *watcher) judge(more bool) (end *subject.Outcome, again bool) {
	obstacles, end := w.obstacles()
	if end != nil {
		return end, false
	}
	e := w.ending
	if more && e.isDue() {
		obstacles = append(obstacles, "the end is in sight, but the log was still being read")
	}
	doneHeld := false
	w.withLock(func(feed *subject.LockedFeed) {
		feed.SetObstacles(obstacles)
		doneHeld = feed.HasDoneLines() && feed.DoneHeld()
	})
	mayStopEarly := e.filesComplete && !e.pidsGone && !w.Select.Failed.Given() && time.Since(e.seenAt) > catchUpTime
	switch {
	case !e.isDue():
		return nil, more || doneHeld && !w.confirmed
	case more && mayStopEarly:
		w.withLock(func(feed *subject.LockedFeed) {
			feed.Note("the end of the log was not read", false)
			end = new(w.conclude(feed))
		})
		return end, false
	case more:
		return nil, true
	case e.pidsGone || e.filesComplete:
		return w.finish(), false
	}
	w.withLock(func(feed *subject.LockedFeed) {
		w.confirmed = feed.HasDoneLines()
		feed.HoldDone(!w.confirmed)
	})
	w.ending = ending{}
	return nil, false
}

// finish reports the lines that have no end, and returns the outcome unless one of them decides.
func (w *watcher) finish() (end *subject.Outcome) {
	w.withLock((*subject.LockedFeed).DecideEarly)
	w.set.Flush(w.ending.pidsGone)
	w.withLock(func(feed *subject.LockedFeed) {
		feed.HoldDone(false)
		end = new(w.conclude(feed))
	})
	return end
}

// obstacles lists the files that are awaited. It returns an outcome if one cannot be read.
func (w *watcher) obstacles() (obstacles []string, end *subject.Outcome) {
	for _, d := range w.doneFiles {
		if obstacle := d.Obstacle(); obstacle != "" {
			obstacles = append(obstacles, obstacle)
		}
	}
	earlier := w.failing
	w.failing = map[string]time.Time{}
	// lasts adds an obstacle, and reports whether it has been there for longer than a rotation takes.
	lasts := func(obstacle string) bool {
		obstacles = append(obstacles, obstacle)
		w.failing[obstacle] = cmp.Or(earlier[obstacle], time.Now())
		return time.Since(w.failing[obstacle]) >= failingTime
	}
	missing := func(what string) {
		if lasts(what) {
			w.withLock(func(feed *subject.LockedFeed) { feed.Note(what+"; still waiting for it", true) })
			// One note is enough, so its time never comes again.
			w.failing[what] = time.Now().Add(math.MaxInt64)
		}
	}
	for _, pattern := range w.unmatched {
		missing("no file matches " + pattern)
	}
	for _, l := range w.set.Logs {
		err := l.Err()
		switch {
		case l.Missing() && !l.Matched:
			missing(l.Path + " does not exist")
		case err == nil:
		case lasts(unreadable(l.Path, err).Reason) || w.ending.pidsGone || !l.HasFiles() && w.resumed:
			return nil, unreadable(l.Path, err)
		}
	}
	return obstacles, nil
}

// conclude gives the verdict of the done files and the pids.
func (w *watcher) conclude(feed *subject.LockedFeed) subject.Outcome {
	written := strings.Join(w.DoneFiles, ", ") + " is written"
	if len(w.DoneFiles) > 1 {
		written = strings.Join(w.DoneFiles, ", ") + " are written"
	}
	switch e := w.ending; {
	case e.filesComplete && e.pidsGone && feed.EndsInCrash():
		return subject.Says(emit.Unknown, written+", but the output of "+pidNames(w.pids)+" ends in a crash")
	case e.filesComplete:
		return subject.Says(emit.Done, written)
	}
	death := Death{
		Pids:         pidNames(w.pids),
		Missed:       w.stored.Missed,
		AwaitedLine:  w.Select.Done.Given(),
		LacksSuccess: w.AwaitsSuccess && !w.doneFilesMayBeWhole(),
	}
	wasSeen := func(id proc.Identity) bool { return id.Seen && !id.Hidden() }
	if unseen := slices.DeleteFunc(slices.Clone(w.pids), wasSeen); len(unseen) > 0 {
		death.Pids = pidNames(unseen)
		death.Unseen = true
	}
	return death.Outcome(&feed.Findings)
}

// doneFilesMayBeWhole reports that all that speaks against the done files is that their writer had them open.
func (w *watcher) doneFilesMayBeWhole() bool {
	return len(w.doneFiles) > 0 && !slices.ContainsFunc(w.doneFiles, func(d *donefile.File) bool { return !d.MayBeWhole() })
}

func pidNames(ids []proc.Identity) string {
	var pids []string
	for _, id := range ids {
		pids = append(pids, strconv.Itoa(id.Pid))
	}
	if len(pids) == 1 {
		return "pid " + pids[0]
	}
	return "pids " + strings.Join(pids, ", ")
}

func unreadable(path string, err error) *subject.Outcome {
	return new(subject.Says(emit.Unknown, "cannot read "+path+": "+spell.Error(err)))
}
