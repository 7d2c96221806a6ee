// Package spool keeps the files in which evt saves what it does not print.
// They are private to the user, bounded in size, and deleted when old.
package spool

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// Limit is how many of its newest bytes one watch keeps.
	Limit = 256 << 20
	// MaxAge is how long a file stays after it was last written.
	MaxAge = 7 * 24 * time.Hour
	// olderSuffix names the file that holds the older half.
	olderSuffix = ".1"
)

// A File is appended to. With a limit, it moves aside whenever it is half that size.
type File struct {
	file        *os.File
	limit, size int64
}

// Create makes a file in the private folder. pattern is as for os.CreateTemp.
func Create(pattern string) (*os.File, error) {
	dir, err := MakeHome()
	if err != nil {
		return nil, err
	}
	sweep(dir)
	return os.CreateTemp(dir, pattern)
}

// Scratch makes a file in the private folder that is gone once it is closed.
func Scratch() (*os.File, error) {
	file, err := Create("scratch-*")
	if err == nil {
		_ = os.Remove(file.Name())
	}
	return file, err
}

// Holds reports an absolute path within the private folder.
func Holds(path string) bool { return strings.HasPrefix(path, Home()+string(filepath.Separator)) }

// Home returns the path of the private folder, which may not exist yet.
func Home() string {
	dir, _ := filepath.Abs(cmp.Or(os.Getenv("EVT_DIR"), filepath.Join(os.TempDir(), fmt.Sprintf("evt-%d", os.Getuid()))))
	return dir
}

// Append opens a file that the user named, private if it is new. A FIFO that
// nobody reads is an error, not a wait.
func Append(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if errors.Is(err, syscall.ENXIO) {
		err = fmt.Errorf("nothing reads %s; start its reader first", path)
	}
	return file, err
}

// Bound makes an empty file keep only its newest limit bytes; 0 is no limit.
func Bound(file *os.File, limit int64) *File { return &File{file: file, limit: limit} }

func (f *File) Write(text []byte) (int, error) {
	if f.limit > 0 && f.size > 0 && f.size+int64(len(text)) > f.limit/2 {
		if err := f.moveAside(); err != nil {
			return 0, err
		}
	}
	n, err := f.file.Write(text)
	f.size += int64(n)
	return n, err
}

// Name returns the path of the newest text.
func (f *File) Name() string { return f.file.Name() }

func (f *File) moveAside() error {
	path := f.file.Name()
	if err := os.Rename(path, path+olderSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	fresh, err := Append(path)
	if err != nil {
		return err
	}
	old := f.file
	f.file, f.size = fresh, 0
	return old.Close()
}

// Older returns the path of what was moved aside from path, or "".
func Older(path string) string {
	if _, err := os.Lstat(path + olderSuffix); err != nil {
		return ""
	}
	return path + olderSuffix
}

// MakeHome returns the private folder. One that the user named may be a symlink,
// and readable by others: what evt puts there is private itself.
func MakeHome() (string, error) {
	dir, stat, others, variable := Home(), os.Lstat, fs.FileMode(0o077), "TMPDIR"
	if os.Getenv("EVT_DIR") != "" {
		stat, others, variable = os.Stat, 0o022, "EVT_DIR"
		_ = os.MkdirAll(filepath.Dir(dir), 0o700)
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := stat(dir)
	if err != nil {
		return "", err
	}
	owner, ok := info.Sys().(*syscall.Stat_t)
	if !ok || !info.IsDir() || int(owner.Uid) != os.Getuid() || info.Mode().Perm()&others != 0 {
		return "", fmt.Errorf("%s is not a private folder of yours; remove it or set %s", dir, variable)
	}
	return dir, nil
}

// sweep is housekeeping, so its errors do not matter.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if matches, _ := filepath.Match("lines-[0-9]*.log*", entry.Name()); !matches || !entry.Type().IsRegular() {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > MaxAge {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
