package farfollow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/remote"
	"evt/internal/watch/follow"
	"evt/internal/watch/subject"
)

// largestDocument bounds a done file that is fetched to see whether it parses.
const largestDocument = 16 << 20

// identify returns the processes that have the pids now.
func (w *watcher) identify(ctx context.Context, pids []int) (processes []state.Process, err error) {
	if len(pids) == 0 {
		return nil, nil
	}
	machine, births, err := w.runner.Births(ctx, pids)
	if err != nil {
		return nil, err
	}
	for i, pid := range pids {
		processes = append(processes, state.Process{Pid: pid, Started: births[i], Seen: births[i] != "", Machine: machine})
	}
	return processes, nil
}

// pidsGone fails if the link has led elsewhere, as a name for several login nodes does.
func (w *watcher) pidsGone(ctx context.Context) (bool, error) {
	var pids []int
	for _, known := range w.stored.Pids {
		pids = append(pids, known.Pid)
	}
	now, err := w.identify(ctx, pids)
	for i, process := range now {
		known := w.stored.Pids[i]
		if process.Machine != known.Machine {
			w.runner.Close()
			return false, fmt.Errorf("the link now leads to %s, and pid %d is on %s", process.Machine, known.Pid, known.Machine)
		}
		if process.Seen && process.Started == known.Started {
			return false, nil
		}
	}
	return len(now) > 0, err
}

func (w *watcher) refuseOldDoneFiles(ctx context.Context) (*subject.Outcome, error) {
	if w.From == follow.FromStart {
		return nil, nil
	}
	for _, file := range w.doneFiles {
		switch _, err := w.runner.Read(ctx, &file); {
		case err == nil:
			return new(subject.Says(emit.Unknown, file.Path+" existed before the watch began", "--from start accepts it")), nil
		case errors.Is(err, fs.ErrNotExist):
		case isFileError(err):
			return unreadable(file.Path, err), nil
		default:
			return nil, err
		}
	}
	return nil, nil
}

// doneFileObstacle says why a done file is no sign of success, or is "". sure is false if it may well be one.
// Nothing shows there whether a file was still open, so only a mere marker counts, or a document that parses.
func (w *watcher) doneFileObstacle(ctx context.Context, file remote.File) (obstacle string, sure bool, err error) {
	isJSON := strings.HasSuffix(file.Path, ".json")
	var text []byte
	for more := true; more; more = isJSON && file.Behind() && file.Size <= largestDocument {
		piece, err := w.runner.Read(ctx, &file)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return file.Path + " does not exist", true, nil
		case isFileError(err), errors.Is(err, remote.ErrRewritten):
			return unreadable(file.Path, err).Reason, false, nil
		case err != nil:
			return "", false, err
		}
		text = append(text, piece.Text...)
		file.Cursor = piece.End()
	}
	switch {
	case isJSON && !file.Behind() && !json.Valid(text):
		return file.Path + " is not whole JSON", true, nil
	case isJSON && !file.Behind(), file.Size == 0:
		return "", true, nil
	}
	return file.Path + " exists, but evt cannot tell there whether it is whole", false, nil
}

// finish gives the verdict of pids that are gone, unless a line without an end decides.
func (w *watcher) finish(ctx context.Context) (end *subject.Outcome, err error) {
	var obstacles []string
	surelyLacking := len(w.doneFiles) == 0
	for _, file := range w.doneFiles {
		obstacle, sure, err := w.doneFileObstacle(ctx, file)
		if err != nil {
			return nil, err
		}
		if obstacle != "" {
			obstacles = append(obstacles, obstacle)
			surelyLacking = surelyLacking || sure
		}
	}
	w.withLock(func(feed *subject.LockedFeed) {
		feed.DecideEarly()
		for _, l := range w.logs {
			w.flush(feed, l, true)
		}
		feed.HoldDone(false)
		feed.SetObstacles(obstacles)
		filesWritten := len(w.doneFiles) > 0 && len(obstacles) == 0
		end = new(w.conclude(feed, filesWritten, surelyLacking))
	})
	return end, nil
}

func (w *watcher) conclude(feed *subject.LockedFeed, filesWritten, surelyLacking bool) subject.Outcome {
	var all, unseen []string
	for _, process := range w.stored.Pids {
		all = append(all, strconv.Itoa(process.Pid))
		if !process.Seen {
			unseen = append(unseen, strconv.Itoa(process.Pid))
		}
	}
	written := w.pidNames(all) + " ended, and wrote " + strings.Join(w.DoneFiles, ", ")
	switch {
	case filesWritten && feed.EndsInCrash():
		return subject.Says(emit.Unknown, written+", but its log ends in a crash report")
	case filesWritten:
		return subject.Says(emit.Done, written, feed.MissingFields()...)
	}
	death := follow.Death{Pids: w.pidNames(all), Missed: w.stored.Missed, AwaitedLine: w.Select.Done.Given(), LacksSuccess: w.AwaitsSuccess && surelyLacking}
	if len(unseen) > 0 {
		death.Pids = w.pidNames(unseen)
		death.Unseen = true
	}
	return death.Outcome(&feed.Findings)
}

func (w *watcher) pidNames(pids []string) string {
	noun := "pid "
	if len(pids) > 1 {
		noun = "pids "
	}
	return noun + strings.Join(pids, ", ") + " on " + w.stored.Pids[0].Machine
}
