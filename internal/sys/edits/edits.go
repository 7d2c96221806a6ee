// Package edits finds the files of a project that have changed lately.
package edits

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	// MaxFiles is how many files and folders Find looks at before it gives up.
	MaxFiles = 200_000
	// patience bounds the search on a slow disk.
	patience = 5 * time.Second
)

var (
	errTooMany = fmt.Errorf("its folder has more than %d files", MaxFiles)
	errTooSlow = errors.New("its folder takes too long to read")
)

// An Edit is a file that has changed or vanished.
type Edit struct {
	// Path is relative to the project. For a file that has vanished it is a pattern, such as src/*.ts.
	Path string
	// At is the file's ctime, which no program can set back, as mv and tar do with mtime.
	At       time.Time
	Vanished bool
}

// String says what happened, as in "a.ts changed".
func (e Edit) String() string {
	if !e.Vanished {
		return e.Path + " changed"
	}
	text := strings.TrimSpace("a "+path.Ext(e.Path)) + " file was deleted"
	if folder := path.Dir(e.Path); folder != "." {
		text += " from " + folder
	}
	return text
}

// A Census is what one search leaves for the next, so that it can tell when files have vanished.
type Census struct {
	// Counts has the number of files with each extension.
	Counts map[string]int `json:"counts,omitempty"`
	// Vanished has the time of each Edit of that kind, by its pattern.
	Vanished map[string]time.Time `json:"vanished,omitempty"`
}

// A Search says where to look.
type Search struct {
	Root string
	// Since leaves out older edits.
	Since time.Time
	// Skip has absolute paths that are no part of the project, such as that of evt's own records.
	Skip   []string
	Before Census
}

// Find returns the edits, newest first. It leaves out what git ignores, and what tools write.
func (s Search) Find(ctx context.Context) ([]Edit, Census, error) { return s.find(ctx, MaxFiles) }

func (s Search) find(ctx context.Context, maxFiles int) ([]Edit, Census, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	found, err := walk(ctx, s, maxFiles)
	if err != nil {
		return nil, s.Before, err
	}
	census := Census{Counts: found.counts, Vanished: s.vanished(found)}
	all := found.changed
	for pattern, at := range census.Vanished {
		all = append(all, Edit{Path: pattern, At: at, Vanished: true})
	}
	slices.SortStableFunc(all, func(a, b Edit) int { return b.At.Compare(a.At) })
	return all, census, nil
}

// vanished has one pattern for each extension that has ever lost a file. A folder's
// time alone proves nothing, since an editor's swap file changes it too.
func (s Search) vanished(found *listing) map[string]time.Time {
	vanished := map[string]time.Time{}
	maps.Copy(vanished, s.Before.Vanished)
	for extension, count := range s.Before.Counts {
		if found.counts[extension] < count {
			maps.DeleteFunc(vanished, func(pattern string, _ time.Time) bool { return path.Ext(pattern) == extension })
			vanished[path.Join(found.newestFolder.Path, "*"+extension)] = found.newestFolder.At
		}
	}
	return vanished
}
