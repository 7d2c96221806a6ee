package record

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/record/spool"
	"evt/internal/record/state"
	"evt/internal/text/secret"
	"evt/internal/text/spell"
)

const (
	// logRetry is how soon a log that the disk has refused is tried again.
	logRetry = 100 * time.Millisecond
	// refreshInterval is how often a running job's files get a new time.
	refreshInterval = 10 * time.Minute
)

var errNoRecord = errors.New("the job has no record")

// A Writer is a keeper's side of a record. Nothing else writes a log or a verdict.
type Writer struct {
	Job *Job
	// Status is what Save stores.
	Status state.JobStatus

	files Files
	// log is nil for a job with no record, and userLog once it has failed or if there is none.
	log      *spool.File
	userLog  *os.File
	secrets  *secret.Finder
	timeline timelineWriter
	// received counts all output, logged or not.
	received int64
	// lost counts the bytes of the gap that is open. The log is tried again at retryAt.
	lost    int64
	retryAt time.Time
	// unsaved has the evidence that Save has yet to store, and saved the numbers of what it has.
	unsaved     map[int]state.Evidence
	saved       []int
	refreshedAt time.Time
	// folderLock keeps systemd-tmpfiles, which skips a folder that is locked, out of the project's.
	folderLock *os.File
}

// NewWriter takes over the files of the record in dir, which is empty if there is none. userLog may be nil.
func NewWriter(run state.Run, dir string, files Files, userLog *os.File) *Writer {
	j := &Job{Run: run, dir: dir}
	w := &Writer{Job: j, files: files, userLog: userLog, unsaved: map[int]state.Evidence{}, refreshedAt: time.Now()}
	if dir == "" {
		return w
	}
	w.secrets = secret.NewFinder()
	written, _ := j.LogEnd()
	w.log = spool.Rotate(files.Log, j.LogPath(), written, spool.Rotation{
		SegmentBytes: segmentBytes,
		OlderPath:    j.olderPath,
		BeforeDrop:   w.awaitReaders,
	})
	w.folderLock, _ = lockExisting(filepath.Dir(dir), unix.LOCK_SH, 0)
	return w
}

// awaitReaders holds the job up for a watch that is still reading a segment: for
// a while if the job is named, and else for as long as a pipe would.
func (w *Writer) awaitReaders(segment string) {
	for {
		held, err := lockExisting(segment, unix.LOCK_EX, lockPatience)
		_ = held.Close()
		if w.Job.Named || !errors.Is(err, errBusy) {
			return
		}
	}
}

// LogSize returns how much output has been logged.
func (w *Writer) LogSize() int64 {
	if w.log == nil {
		return 0
	}
	return w.log.Written()
}

// Log saves output. It returns the part of it that comes after the log's first
// gap, and whether that has changed the Status.
func (w *Writer) Log(output []byte, now time.Time) (afterGap []byte, changed bool) {
	w.received += int64(len(output))
	w.markTime(now)
	changed = w.copyForUser(output)
	changed = w.CloseGap(now) || changed
	hadGap := w.Status.Gaps != nil
	written := 0
	if w.lost == 0 {
		var err error
		written, err = w.writeLog(output)
		changed = w.noteSecrets(output[:written]) || changed
		if err != nil {
			w.openGap(err, now)
			changed = true
		}
	}
	w.lost += int64(len(output) - written)
	if hadGap {
		return output, changed
	}
	return output[written:], changed
}

// noteSecrets takes what has just been logged, and reports whether that has changed the Status.
func (w *Writer) noteSecrets(logged []byte) bool {
	if len(logged) == 0 {
		return false
	}
	spans := w.secrets.Find(logged, w.LogSize()-int64(len(logged)))
	w.Status.Secrets = append(w.Status.Secrets, spans...)
	return len(spans) > 0
}

func (w *Writer) copyForUser(output []byte) (failed bool) {
	if w.userLog == nil {
		return false
	}
	_, err := w.userLog.Write(output)
	if err != nil {
		w.userLog = nil
		w.Status.CopyError = spell.Error(err)
	}
	return err != nil
}

func (w *Writer) writeLog(text []byte) (int, error) {
	if w.log == nil {
		return 0, errNoRecord
	}
	return w.log.Write(text)
}

func (w *Writer) openGap(err error, now time.Time) {
	gaps := state.Gaps{First: w.LogSize(), Last: w.LogSize(), Open: true}
	if w.Status.Gaps != nil {
		gaps.First = w.Status.Gaps.First
	}
	w.Status.Gaps = &gaps
	w.Status.LogError = spell.Error(err)
	w.retryAt = now.Add(logRetry)
}

// CloseGap marks the gap in the log, if there is one and the disk takes text again. It reports whether it has.
func (w *Writer) CloseGap(now time.Time) bool {
	if w.lost == 0 || now.Before(w.retryAt) {
		return false
	}
	w.retryAt = now.Add(logRetry)
	if _, err := w.writeLog(fmt.Appendf(nil, "\n(… a gap: evt could not save %d bytes here)\n", w.lost)); err != nil {
		return false
	}
	w.lost = 0
	gaps := *w.Status.Gaps
	gaps.Open = false
	w.Status.Gaps = &gaps
	return true
}

// AddEvidence takes the lines of new verdicts, for Save.
func (w *Writer) AddEvidence(evidence []state.Evidence) {
	for _, e := range evidence {
		w.unsaved[e.Number] = e
	}
}

// HasUnsaved reports evidence that Save could not store.
func (w *Writer) HasUnsaved() bool { return len(w.unsaved) > 0 }

// Save stores the Status, after the evidence of its verdicts. It fails only if the Status was not stored.
func (w *Writer) Save() error {
	maps.DeleteFunc(w.unsaved, func(number int, _ state.Evidence) bool { return !w.stands(number) })
	if w.log == nil {
		return errNoRecord
	}
	if w.Status.Remote != nil {
		w.Status.Remote.Skew = w.received - w.LogSize()
	}
	for number, evidence := range w.unsaved {
		if evidence.Write(w.Job.evidencePath(number)) == nil {
			delete(w.unsaved, number)
			w.saved = append(w.saved, number)
		}
	}
	if err := w.Status.Overwrite(w.files.Status); err != nil {
		return err
	}
	if w.Status.End != nil {
		// Earlier evidence stays, for a watch that has only just read its verdict.
		_ = w.files.RunningLock.Close()
		return nil
	}
	// A server may have any number of failures, of which only the last stands.
	w.saved = slices.DeleteFunc(w.saved, func(number int) bool {
		return !w.stands(number) && os.Remove(w.Job.evidencePath(number)) == nil
	})
	return nil
}

func (w *Writer) stands(number int) bool {
	if end := w.Status.End; end != nil {
		return end.Number == number
	}
	return slices.ContainsFunc(w.Status.Standing, func(v state.Verdict) bool { return v.Number == number })
}

// Deleted reports that there is no record to save to.
func (w *Writer) Deleted() bool { return w.log == nil || !w.Job.exists() }

// Refresh gives the record's files a new time now and then, since the cleaners of temporary folders delete by age.
func (w *Writer) Refresh(now time.Time) {
	// The wall clock counts the days that a laptop was asleep.
	if w.log == nil || now.Round(0).Sub(w.refreshedAt) < refreshInterval {
		return
	}
	w.refreshedAt = now
	folder := filepath.Dir(w.Job.dir)
	paths := []string{filepath.Dir(folder), folder, filepath.Join(folder, w.Job.Name+recordSuffix), w.Job.dir}
	entries, _ := os.ReadDir(w.Job.dir)
	for _, entry := range entries {
		paths = append(paths, w.Job.path(entry.Name()))
	}
	for _, path := range slices.Concat(paths, w.Job.readerFiles(positionFile)) {
		_ = os.Chtimes(path, now, now)
	}
}
