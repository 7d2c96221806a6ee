// Package state keeps a --state file: it is read whole or refused, replaced
// atomically, and held by one watch at a time.
package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	formatName = "evt-state"
	version    = 1
	// maxBytes is far more than any state, so a log given by mistake is not read.
	maxBytes = 64 << 20
)

type envelope struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Sources names what is watched.
	Sources  []string        `json:"sources"`
	Progress json.RawMessage `json:"progress"`
}

// A File is a state file that this process holds.
type File struct {
	path    string
	sources []string
	lock    *lock
}

// Open takes over the state at path from any watch that holds it. load is given
// the saved progress, if there is any, and may be called twice; it says whether
// the progress makes sense. A file that is refused is not touched.
func Open(path string, sources []string, load func(progress []byte) error) (*File, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	f := &File{path: path}
	for _, name := range sources {
		// JSON holds nothing else, and they must compare equal when read back.
		f.sources = append(f.sources, strings.ToValidUTF8(name, "\ufffd"))
	}
	// A command that is refused must not end the watch that holds the state.
	if err := f.read(load); err != nil {
		return nil, err
	}
	var err error
	if f.lock, err = acquire(path + ".lock"); err != nil {
		return nil, err
	}
	return f, f.read(load)
}

func (f *File) read(load func([]byte) error) error {
	const elsewhere = "; give --state another path"
	const startAnew = "; delete it to start anew"
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() > maxBytes:
		return errors.New("it is not a state file of evt's" + elsewhere)
	}
	text, err := os.ReadFile(f.path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil || len(text) == 0 {
		return err
	}
	// A later version may have changed everything but these two.
	var header struct {
		Format  string
		Version int
	}
	var saved envelope
	switch err := json.Unmarshal(text, &header); {
	case header.Format != formatName && (err == nil || !bytes.Contains(text, []byte(`"`+formatName+`"`))):
		return errors.New("it is not a state file of evt's" + elsewhere)
	case header.Version > version:
		return fmt.Errorf("a newer evt wrote it (format version %d); upgrade evt, or delete it to start anew", header.Version)
	case header.Version != version || json.Unmarshal(text, &saved) != nil:
		return errors.New("it is damaged" + startAnew)
	case !slices.Equal(saved.Sources, f.sources):
		return fmt.Errorf("it is the state of other sources (%s)%s", strings.Join(saved.Sources, ", "), elsewhere)
	case load(saved.Progress) != nil:
		return errors.New("it is damaged" + startAnew)
	}
	return nil
}

// Save replaces the file. A crash leaves the old state or the new.
func (f *File) Save(progress []byte) error {
	text, err := json.Marshal(envelope{formatName, version, f.sources, progress})
	if err != nil {
		return err
	}
	// The lock makes one name safe, and a leftover from KILL is then cleared away.
	draft := f.path + ".evt-draft"
	_ = os.Remove(draft)
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(text, '\n'))
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(draft)
		return err
	}
	return os.Rename(draft, f.path)
}

// Wanted returns a channel that closes when another watch asks for the state.
func (f *File) Wanted() <-chan struct{} { return f.lock.wanted }
