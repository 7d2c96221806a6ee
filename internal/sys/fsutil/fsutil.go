// Package fsutil has what os and filepath lack for files that may come and go.
package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Absolute returns a path from the root, or as it is if the working directory is gone.
func Absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

// RealPath is Absolute without symlinks, as far as the path exists.
func RealPath(path string) string {
	path = Absolute(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	return filepath.Join(RealPath(dir), filepath.Base(path))
}

// IsAbsent reports the error for a path with no file, also where a file stands in place of its folder.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// OpenRegular opens a file for reading, and refuses a folder, a FIFO or a device.
func OpenRegular(path string) (*os.File, fs.FileInfo, error) {
	// O_NONBLOCK keeps a FIFO from holding up the open.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = errors.New("it is a folder; name the files in it")
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file; give it to evt on standard input")
	default:
		return file, info, nil
	}
	_ = file.Close()
	return nil, nil, err
}

// Stat returns the system's own record of a file.
func Stat(info fs.FileInfo) *syscall.Stat_t {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat
}
