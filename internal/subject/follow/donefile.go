package follow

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

	"evt/internal/field"
	"evt/internal/line"
	"evt/internal/state"
)

const (
	// settleTime is how long a done file must stay unchanged.
	settleTime = time.Second
	// writerInterval is how often a done file is looked at while it is open, and how long a
	// process must outlive the closing for that to have been its own doing.
	writerInterval = 100 * time.Millisecond
	// quickWrite is the time in which a job may write its result and end at once.
	quickWrite = 200 * time.Millisecond
)

// A doneFile is a file that the job writes last.
type doneFile struct {
	path string
	// old has versions to ignore.
	old []state.Stamp
	// seen is the version there is, if any, unchanged since seenAt.
	seen   *state.Stamp
	seenAt time.Time
	// newAt is when there first was a version that is not old.
	newAt time.Time
	// parsed says that the version seen has been checked, and malformed that it does not parse.
	parsed, malformed bool
	// writer is the /proc path of a descriptor that writes to it, and closedAt when that was found gone.
	writer   string
	closedAt time.Time
	// wasOpen says that it had a writer, and that the job has not been seen to outlive that.
	wasOpen bool
}

// look takes note of the file as it is now.
func (d *doneFile) look() error {
	info, err := os.Stat(d.path)
	switch {
	case isAbsent(err):
		*d = doneFile{path: d.path, old: d.old}
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a folder, which is there long before it is complete; name the file that is written last")
	}
	stamp := state.Stamp{Inode: inodeOf(info).number, Size: info.Size(), Modified: info.ModTime().UnixNano()}
	if d.seen == nil || stamp != *d.seen {
		d.seen = &stamp
		d.seenAt = time.Now()
		d.parsed, d.malformed = false, false
	}
	return nil
}

func (d *doneFile) isNew() bool { return d.seen != nil && !slices.Contains(d.old, *d.seen) }

func (d *doneFile) isSettling() bool { return d.isNew() && time.Since(d.seenAt) < settleTime }

func (d *doneFile) isJSON() bool { return strings.EqualFold(filepath.Ext(d.path), ".json") }

// nextLook returns how soon time alone may change the file's standing.
func (d *doneFile) nextLook() time.Duration {
	switch {
	case d.wasOpen, d.isNew() && time.Since(d.newAt) < quickWrite:
		return writerInterval
	case d.isSettling():
		return time.Until(d.seenAt.Add(settleTime))
	}
	return lookInterval
}

// isComplete reports whether the file is done.
func (d *doneFile) isComplete(pidsGone bool) (bool, error) {
	if err := d.look(); err != nil || !d.isNew() {
		return false, err
	}
	d.trackWriter(pidsGone)
	if !pidsGone && (d.isSettling() || d.wasOpen) {
		return false, nil
	}
	if !d.isJSON() {
		return !d.wasOpen, nil
	}
	// A document that parses is whole, even if only its writer's end closed it.
	if !d.parsed {
		valid, err := parsesAsJSON(d.path)
		if err != nil {
			return false, err
		}
		d.parsed = true
		d.malformed = !valid
	}
	return !d.malformed && d.writer == "", nil
}

// trackWriter finds out whether the file is open for writing. With `job >out.csv` only the
// job's end closes it, and that says nothing of success.
func (d *doneFile) trackWriter(pidsGone bool) {
	if d.newAt.IsZero() {
		d.newAt = d.seenAt
	}
	if !d.wasOpen && time.Since(d.newAt) < quickWrite && !pidsGone {
		return
	}
	d.writer = findWriter(realPath(d.path), d.writer)
	switch {
	case d.writer != "":
		d.wasOpen = true
		d.closedAt = time.Time{}
	case !d.wasOpen || pidsGone:
	case d.closedAt.IsZero():
		d.closedAt = time.Now()
	case time.Since(d.closedAt) >= writerInterval:
		d.wasOpen = false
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
	f, err := openFile(path)
	if err != nil {
		return false, err
	}
	defer f.close()
	var checker field.Checker
	text := transform.NewReader(f, unicode.BOMOverride(transform.Nop))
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

// obstacle says why the file is not complete, if it is not.
func (d *doneFile) obstacle() string {
	switch {
	case d.seen == nil:
		return d.path + " was not written"
	case !d.isNew():
		return d.path + " is still the old one"
	case d.malformed:
		return d.path + " does not parse: it is not complete JSON"
	case d.writer != "":
		return d.path + " is still open for writing in pid " + strings.Split(d.writer, "/")[2]
	case d.wasOpen:
		return d.path + " was open for writing to the last, so it may be cut short"
	case d.isSettling():
		return d.path + " is still being written"
	}
	return ""
}
