package follow

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"evt/internal/field"
	"evt/internal/line"
	"evt/internal/state"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// settleTime is how long a done file must stay unchanged.
const settleTime = time.Second

// doneFile is a file that the job writes last.
type doneFile struct {
	path string
	// old has versions to ignore.
	old []state.Stamp
	// seen is the version there is, if any, unchanged since seenAt.
	seen   *state.Stamp
	seenAt time.Time
	// parsed says that the version seen has been checked, and malformed that it does not parse.
	parsed, malformed bool
}

// look takes note of the file as it is now.
func (d *doneFile) look() error {
	info, err := os.Stat(d.path)
	if err != nil {
		if d.seen = nil; absent(err) {
			return nil
		}
		return err
	}
	if info.IsDir() {
		return errors.New("it is a folder, which is there long before it is complete; name the file that is written last")
	}
	if stamp := (state.Stamp{Inode: sysStat(info).Ino, Size: info.Size(), Modified: info.ModTime().UnixNano()}); d.seen == nil || stamp != *d.seen {
		d.seen, d.seenAt, d.parsed, d.malformed = &stamp, time.Now(), false, false
	}
	return nil
}

// settling reports a new version that has yet to be judged.
func (d *doneFile) settling() bool {
	return d.seen != nil && !d.malformed && !slices.Contains(d.old, *d.seen)
}

// complete reports whether the file is done. final says that its writer is gone.
func (d *doneFile) complete(final bool) (bool, error) {
	if err := d.look(); err != nil || !d.settling() || !final && time.Since(d.seenAt) < settleTime {
		return false, err
	}
	if !d.parsed && strings.EqualFold(filepath.Ext(d.path), ".json") {
		valid, err := parses(d.path)
		if err != nil {
			return false, err
		}
		d.malformed = !valid
	}
	d.parsed = true
	return !d.malformed, nil
}

func parses(path string) (bool, error) {
	f, err := openFile(path)
	if err != nil {
		return false, err
	}
	defer f.close()
	var checker field.Checker
	text, buffer := transform.NewReader(f, unicode.BOMOverride(transform.Nop)), make([]byte, 64<<10)
	for {
		n, err := text.Read(buffer)
		if rest := buffer[checker.Take(buffer[:n]):n]; checker.Broken() || !line.Blank(rest) {
			return false, nil
		}
		if errors.Is(err, io.EOF) {
			return checker.Whole(), nil
		} else if err != nil {
			return false, err
		}
	}
}

// finding says why the file is not complete, if it is not.
func (d *doneFile) finding() string {
	switch {
	case d.seen == nil:
		return d.path + " was not written"
	case d.malformed:
		return d.path + " does not parse: it is not complete JSON"
	case !d.settling():
		return d.path + " is still the old one"
	case !d.parsed:
		return d.path + " is still being written"
	}
	return ""
}
