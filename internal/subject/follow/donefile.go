package follow

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"evt/internal/state"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// settleTime is how long a done file must stay unchanged.
const settleTime = time.Second

// doneFile is a file that the job writes last.
type doneFile struct {
	path string
	// old is a version to ignore.
	old *state.Stamp
	// seen is the version there is, if any, unchanged since seenAt.
	seen   *state.Stamp
	seenAt time.Time
	// malformed says that the version seen does not parse.
	malformed bool
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

// look takes note of the file as it is now.
func (d *doneFile) look() error {
	info, err := os.Stat(d.path)
	if err != nil {
		if d.seen = nil; absent(err) {
			return nil
		}
		return err
	}
	if stamp := (state.Stamp{Inode: sysStat(info).Ino, Size: info.Size(), Modified: info.ModTime().UnixNano()}); d.seen == nil || stamp != *d.seen {
		d.seen, d.seenAt, d.malformed = &stamp, time.Now(), false
	}
	return nil
}

// settling reports a new version that has yet to be judged.
func (d *doneFile) settling() bool {
	return d.seen != nil && !d.malformed && (d.old == nil || *d.old != *d.seen)
}

// complete reports whether the file is done. final says that its writer is gone.
func (d *doneFile) complete(final bool) (bool, error) {
	if err := d.look(); err != nil || !d.settling() || !final && time.Since(d.seenAt) < settleTime {
		return false, err
	}
	if !strings.EqualFold(filepath.Ext(d.path), ".json") {
		return true, nil
	}
	text, err := os.ReadFile(d.path)
	if err != nil {
		return false, err
	}
	d.malformed = !parses(text)
	return !d.malformed, nil
}

func parses(text []byte) bool {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	// Python writes these for a float, in a file that is whole all the same.
	for _, word := range []string{"NaN", "Infinity"} {
		text = bytes.ReplaceAll(text, []byte(word), []byte("0"))
	}
	return err == nil && json.Valid(text)
}

// finding says why the file is not complete.
func (d *doneFile) finding() string {
	switch {
	case d.seen == nil:
		return d.path + " was not written"
	case d.malformed:
		return d.path + " is not complete JSON"
	}
	return d.path + " is still the old one"
}
