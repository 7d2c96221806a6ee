package spool

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Create makes a file in evt's own folder. pattern is as for os.CreateTemp.
func Create(pattern string) (*os.File, error) {
	home, err := OwnHome()
	if err != nil {
		return nil, err
	}
	Sweep(home.SavedLines())
	return os.CreateTemp(home.Path, pattern)
}

// Scratch makes a file in evt's own folder that is gone once it is closed.
func Scratch() (*os.File, error) {
	file, err := Create("scratch-*")
	if err == nil {
		_ = os.Remove(file.Name())
	}
	return file, err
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

// SavedLines lists the files in which watches have saved the lines that they did not print.
func (h Home) SavedLines() []Leftover {
	var leftovers []Leftover
	// A folder that cannot be read has nothing to delete.
	entries, _ := os.ReadDir(h.Path)
	for _, entry := range entries {
		matches, _ := filepath.Match("lines-[0-9]*.log*", entry.Name())
		if !matches || !entry.Type().IsRegular() {
			continue
		}
		if info, err := entry.Info(); err == nil {
			path := filepath.Join(h.Path, entry.Name())
			leftovers = append(leftovers, Leftover{Touched: info.ModTime(), Expire: func() { _ = os.Remove(path) }})
		}
	}
	return leftovers
}
