// Package spool keeps the files in which evt saves what it does not print: job
// records, logs and saved lines. They are private to the user, bounded in size,
// and deleted when old.
package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"evt/internal/agent/host"
	"evt/internal/sys/fsutil"
)

// A Home is a private folder of evt's. It may not exist yet.
type Home struct {
	Path string
	// Temporary says that it stands where other users can make files, as in /tmp.
	Temporary bool
}

// Homes lists the folders in which evt looks for records. It writes to the first that it can.
func Homes() []Home {
	if chosen := os.Getenv("EVT_DIR"); chosen != "" {
		return []Home{{Path: fsutil.Absolute(chosen)}}
	}
	temporary := TemporaryHomes()
	if state := stateFolder(); state != "" {
		return slices.Insert(temporary, 0, Home{Path: filepath.Join(state, "evt")})
	}
	return temporary
}

// stateFolder follows the XDG rules, by which a relative path is ignored.
func stateFolder() string {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return state
	}
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, ".local", "state")
	}
	return ""
}

// TemporaryHomes lists the folders that an evt uses when a sandbox keeps it from the state folder.
func TemporaryHomes() []Home {
	uid := os.Getuid()
	parents := []string{fsutil.Absolute(os.TempDir()), "/tmp"}
	for _, parent := range parents[:2] {
		parents = append(parents, host.SandboxTempDirs(parent, uid)...)
	}
	var homes []Home
	for _, parent := range parents {
		home := Home{Path: filepath.Join(parent, fmt.Sprint("evt-", uid)), Temporary: true}
		if !slices.Contains(homes, home) {
			homes = append(homes, home)
		}
	}
	return homes
}

// Holds reports an absolute path within one of the Homes.
func Holds(path string) bool {
	return slices.ContainsFunc(Homes(), func(h Home) bool {
		return strings.HasPrefix(path, h.Path+string(filepath.Separator))
	})
}

// OwnHome returns the first of the Homes that can be written, and makes it if need be.
func OwnHome() (Home, error) { return FirstWritable(Homes()) }

// FirstWritable returns the first of homes that can be written. If none can, the error is the first one's.
func FirstWritable(homes []Home) (Home, error) {
	var first error
	for _, home := range homes {
		err := home.prepare()
		if err == nil {
			return home, nil
		}
		if first == nil {
			first = err
		}
	}
	return Home{}, first
}

// prepare makes the folder, and tries a write: to access(2), a folder that a sandbox guards looks writable.
func (h Home) prepare() error {
	if !h.Temporary {
		// If this fails, so does the next step.
		_ = os.MkdirAll(filepath.Dir(h.Path), 0o700)
	}
	if err := os.Mkdir(h.Path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := h.Check(); err != nil {
		return err
	}
	probe, err := os.OpenFile(filepath.Join(h.Path, ".evt"), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return probe.Close()
}

// Check refuses a folder in which another user could have planted files. One
// that is not Temporary may be a symlink, and readable by others: what evt puts
// there is private itself. For a missing folder the error is fs.ErrNotExist.
func (h Home) Check() error {
	stat := os.Stat
	forbidden := fs.FileMode(0o022)
	if h.Temporary {
		stat = os.Lstat
		forbidden = 0o077
	}
	info, err := stat(h.Path)
	if err != nil {
		return err
	}
	if !IsOwn(info) || !info.IsDir() || info.Mode().Perm()&forbidden != 0 {
		return fmt.Errorf("%s is not a private folder of yours; remove it, or set EVT_DIR to one that is", h.Path)
	}
	return nil
}

// IsOwn reports that a file belongs to the user.
func IsOwn(info fs.FileInfo) bool {
	owner := fsutil.Stat(info)
	return owner != nil && int(owner.Uid) == os.Getuid()
}
