// Package spool keeps the files in which evt saves what it does not print.
// They are private to the user, bounded in size, and deleted when old.
package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// Limit is how many of its newest bytes one watch keeps.
	Limit = 256 << 20
	// maxAge is how long a file stays after it was last written.
	maxAge = 7 * 24 * time.Hour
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
	dir, err := privateDir()
	if err != nil {
		return nil, err
	}
	sweep(dir)
	return os.CreateTemp(dir, pattern)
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

func privateDir() (string, error) {
	dir, err := filepath.Abs(filepath.Join(os.TempDir(), fmt.Sprintf("evt-%d", os.Getuid())))
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	owner, ok := info.Sys().(*syscall.Stat_t)
	if !ok || !info.IsDir() || int(owner.Uid) != os.Getuid() || info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("%s is not a private folder of yours; remove it or set TMPDIR", dir)
	}
	return dir, nil
}

// sweep is housekeeping, so its errors do not matter.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && time.Since(info.ModTime()) > maxAge {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
