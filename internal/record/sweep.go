package record

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"evt/internal/record/spool"
	"evt/internal/sys/times"
)

// SweepOld deletes what is too old to keep. It looks into no run that is newer, so it is cheap enough for each start.
func SweepOld() { sweep(spool.MaxAge) }

// Sweep also deletes the logs that are over their budget.
func Sweep() { sweep(0) }

// sweep looks at the runs that are at least minAge old. It is housekeeping, so its errors do not matter.
func sweep(minAge time.Duration) {
	var leftovers []spool.Leftover
	for _, home := range spool.Homes() {
		if home.Check() != nil {
			continue
		}
		leftovers = append(leftovers, home.SavedLines()...)
		leftovers = append(leftovers, readerLeftovers(home)...)
		leftovers = append(leftovers, conversationLeftovers(home)...)
		for _, folder := range Everywhere.foldersIn(home) {
			leftovers = append(leftovers, endedRuns(folder, minAge)...)
		}
	}
	spool.Sweep(leftovers)
}

// runsIn returns the ids of the runs in a project's folder.
func runsIn(folder string) (ids []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if _, ok := stemOf(entry.Name()); ok && entry.IsDir() {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

func endedRuns(folder string, minAge time.Duration) (leftovers []spool.Leftover) {
	for _, id := range runsIn(folder) {
		run := &Job{dir: filepath.Join(folder, id)}
		info, err := os.Stat(run.dir)
		if err != nil || time.Since(info.ModTime()) < minAge || run.Running() {
			continue
		}
		leftover := spool.Leftover{Expire: func() { expire(folder, id) }}
		var logs []string
		for _, file := range filesIn(run.dir) {
			leftover.Touched = times.Later(leftover.Touched, file.ModTime())
			if strings.HasSuffix(file.Name(), ".log") {
				leftover.LogBytes += file.Size()
				logs = append(logs, run.path(file.Name()))
			}
		}
		leftover.DropLog = func() { dropLogs(folder, id, logs) }
		leftovers = append(leftovers, leftover)
	}
	return leftovers
}

// filesIn lists a folder's files, and the folder itself.
func filesIn(dir string) (files []fs.FileInfo) {
	if info, err := os.Stat(dir); err == nil {
		files = append(files, info)
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	return files
}

// inUse reports a run that is being watched, or whose descendants or next keeper will write to its log.
func (j *Job) inUse() bool { return j.Kept() || j.Watched() || j.awaitsKeeper() }

func dropLogs(folder, id string, logs []string) {
	run := &Job{dir: filepath.Join(folder, id)}
	// The result of a job of evt 0.2.0 is in its log, until that has been judged.
	if stored, _ := run.readStatus(); stored.Unjudged() || run.inUse() {
		return
	}
	for _, log := range logs {
		_ = os.Remove(log)
	}
}

func expire(folder, id string) {
	run := &Job{dir: filepath.Join(folder, id)}
	if run.inUse() {
		return
	}
	stem, _ := stemOf(id)
	for _, name := range []string{id, stem} {
		entry := readEntry(folder, name)
		if entry.Err != nil || entry.Job.ID != id {
			continue
		}
		if entry.Job.Named && entry.Job.hasUntoldResult() {
			return
		}
		_ = os.Remove(filepath.Join(folder, name+recordSuffix))
		_ = os.Remove(filepath.Join(folder, name+claimSuffix))
	}
	_ = os.RemoveAll(run.dir)
}

// hasUntoldResult is true too if that cannot be told, as for the record of a newer evt.
func (j *Job) hasUntoldResult() bool {
	status, err := j.Status()
	if err != nil {
		return j.exists()
	}
	position, err := j.Position()
	return err != nil || status.IsNews(position)
}

// readerLeftovers lists the folders that readers have made for jobs whose records they could not write.
func readerLeftovers(home spool.Home) (leftovers []spool.Leftover) {
	folder := filepath.Join(home.Path, readersFolder)
	for _, id := range runsIn(folder) {
		dir := filepath.Join(folder, id)
		leftover := spool.Leftover{Expire: func() {
			if j, err := withID(id); j == nil && err == nil {
				_ = os.RemoveAll(dir)
			}
		}}
		for _, file := range filesIn(dir) {
			leftover.Touched = times.Later(leftover.Touched, file.ModTime())
		}
		leftovers = append(leftovers, leftover)
	}
	return leftovers
}
