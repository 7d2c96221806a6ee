// Package donefile tells when a file that a job writes last is complete.
package donefile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"evt/internal/record/state"
	"evt/internal/sys/fsutil"
	"evt/internal/text/field"
	"evt/internal/text/line"
)

const (
	// settleTime is how long a done file must stay unchanged.
	settleTime = time.Second
	// writerInterval is how often a done file is looked at while it is open, and how long a
	// process must outlive the closing for that to have been its own doing.
	writerInterval = 100 * time.Millisecond
	// quickWrite is the time in which a job may write its result and end at once.
	quickWrite = 200 * time.Millisecond
	// IdleTime is how long a file stays unchanged before the wait for its job's end is worth a note.
	IdleTime = 30 * time.Second
)

// A File is a file that the job writes last.
type File struct {
	Path string
	// Old has versions to ignore.
	Old []state.Stamp
	// HasPids says that the job's processes are watched too.
	HasPids bool
	// Seen is the version there is, if any, unchanged since seenAt.
	Seen   *state.Stamp
	seenAt time.Time
	// newAt is when there first was a version that is not old.
	newAt time.Time
	// parsed says that the version seen has been checked, and malformed that it does not parse.
	parsed, malformed bool
	// awaitsPids says that the version seen has settled, and counts once the job has ended.
	awaitsPids bool
	// writer is the /proc path of a descriptor that writes to it, and closedAt when that was found gone.
	writer   string
	closedAt time.Time
	// WasOpen says that it had a writer, and that the job has not been seen to outlive that.
	WasOpen bool
}

// Look takes note of the file as it is now.
func (f *File) Look() error {
	info, err := os.Stat(f.Path)
	switch {
	case fsutil.IsAbsent(err):
		*f = File{Path: f.Path, Old: f.Old, HasPids: f.HasPids}
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a folder, which is there long before it is complete; name the file that is written last")
	}
	stamp := state.Stamp{Inode: fsutil.Stat(info).Ino, Size: info.Size(), Modified: info.ModTime().UnixNano()}
	if f.Seen == nil || stamp != *f.Seen {
		f.Seen = &stamp
		f.seenAt = time.Now()
		f.parsed, f.malformed = false, false
		f.awaitsPids = false
	}
	return nil
}

func (f *File) isNew() bool { return f.Seen != nil && !slices.Contains(f.Old, *f.Seen) }

// IsSettling reports a new version that has only just been seen.
func (f *File) IsSettling() bool { return f.isNew() && time.Since(f.seenAt) < settleTime }

// IsIdle reports a new version that is closed, and has not changed for IdleTime.
func (f *File) IsIdle() bool { return f.MayBeWhole() && !f.WasOpen && time.Since(f.seenAt) >= IdleTime }

// MayBeWhole reports that at most its writer speaks against it, which had it open to the last.
func (f *File) MayBeWhole() bool { return f.isNew() && !f.malformed }

func (f *File) isJSON() bool { return strings.EqualFold(filepath.Ext(f.Path), ".json") }

// NextLook returns how soon time alone may change the file's standing, or else usual.
func (f *File) NextLook(usual time.Duration) time.Duration {
	switch {
	case f.WasOpen, f.isNew() && time.Since(f.newAt) < quickWrite:
		return writerInterval
	case f.IsSettling():
		return time.Until(f.seenAt.Add(settleTime))
	}
	return usual
}

// IsComplete reports whether the file is done.
func (f *File) IsComplete(pidsGone bool) (bool, error) {
	if err := f.Look(); err != nil || !f.isNew() {
		return false, err
	}
	if f.awaitsPids && !pidsGone {
		return false, nil
	}
	f.awaitsPids = false
	f.trackWriter(pidsGone)
	if !pidsGone && (f.IsSettling() || f.WasOpen) {
		return false, nil
	}
	if !f.isJSON() {
		// A job may append to out.csv at any time. Only an empty file is a mere marker.
		f.awaitsPids = f.HasPids && !pidsGone && f.Seen.Size > 0
		return !f.WasOpen && !f.awaitsPids, nil
	}
	// A document that parses is whole, even if only its writer's end closed it.
	if !f.parsed {
		valid, err := parsesAsJSON(f.Path)
		if err != nil {
			return false, err
		}
		f.parsed = true
		f.malformed = !valid
	}
	return !f.malformed && f.writer == "", nil
}

// trackWriter finds out whether the file is open for writing. With `job >out.csv` only the
// job's end closes it, and that says nothing of success.
func (f *File) trackWriter(pidsGone bool) {
	if f.newAt.IsZero() {
		f.newAt = f.seenAt
	}
	if !f.WasOpen && time.Since(f.newAt) < quickWrite && !pidsGone {
		return
	}
	f.writer = findWriter(fsutil.RealPath(f.Path), f.writer)
	switch {
	case f.writer != "":
		f.WasOpen = true
		f.closedAt = time.Time{}
	case !f.WasOpen || pidsGone:
	case f.closedAt.IsZero():
		f.closedAt = time.Now()
	case time.Since(f.closedAt) >= writerInterval:
		f.WasOpen = false
	}
}

// findWriter returns a descriptor of another process that is open for writing to a
// file, trying last first. It finds none where there is no /proc.
func findWriter(path, last string) string {
	own := "/proc/" + strconv.Itoa(os.Getpid()) + "/"
	writes := func(descriptor string) bool {
		// Unlike a stat, this cannot hang on another process's dead NFS mount.
		if target, _ := os.Readlink(descriptor); target != path || strings.HasPrefix(descriptor, own) {
			return false
		}
		// The link's permissions are the mode in which the file was opened.
		info, err := os.Lstat(descriptor)
		return err == nil && info.Mode()&0o200 != 0
	}
	if writes(last) {
		return last
	}
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	if i := slices.IndexFunc(descriptors, writes); i >= 0 {
		return descriptors[i]
	}
	return ""
}

func parsesAsJSON(path string) (bool, error) {
	file, _, err := fsutil.OpenRegular(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	var checker field.Checker
	text := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	buffer := make([]byte, 64<<10)
	for {
		n, err := text.Read(buffer)
		taken := checker.Take(buffer[:n])
		switch {
		case checker.Broken() || !line.Blank(buffer[taken:n]):
			return false, nil
		case errors.Is(err, io.EOF):
			return checker.Whole(), nil
		case err != nil:
			return false, err
		}
	}
}

// Obstacle says why the file is not complete, if it is not.
func (f *File) Obstacle() string {
	switch {
	case f.Seen == nil:
		return f.Path + " does not exist"
	case !f.isNew():
		return f.Path + " is still the old one"
	case f.malformed:
		return f.Path + " does not parse: it is not complete JSON"
	case f.writer != "":
		return f.Path + " is still open for writing in pid " + strings.Split(f.writer, "/")[2]
	case f.WasOpen:
		return f.Path + " was open for writing to the last, so it may be cut short"
	case f.IsSettling():
		return f.Path + " is still being written"
	case f.awaitsPids:
		return f.Path + " exists, but its job still runs and may write more"
	}
	return ""
}
