package jobs

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"evt/internal/keeper/watcher"
	"evt/internal/record"
)

// maxFilesSearched bounds the search for a missed edit to well under a second.
const maxFilesSearched = 50_000

var (
	sourceExtensions = strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte")
	// A test run itself writes scripts into coverage.
	generatedFolders = strings.Fields("node_modules coverage dist")
)

// missedEdit returns a source file that was last saved while the watcher was deaf, or "".
// jest starts no run for such an edit, so its result may be for the text before.
func missedEdit(j *record.Job, build watcher.Build) (name string) {
	if build.DeafFrom.IsZero() || j.Link != nil {
		return ""
	}
	root := j.Cwd
	if !filepath.IsAbs(root) {
		root = filepath.Join(j.Folder, root)
	}
	searched := 0
	// What cannot be read is passed over.
	_ = filepath.WalkDir(root+"/", func(path string, entry fs.DirEntry, err error) error {
		searched++
		switch {
		case searched > maxFilesSearched:
			return fs.SkipAll
		case err != nil || searched == 1:
			return nil
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || slices.Contains(generatedFolders, entry.Name())):
			return fs.SkipDir
		case entry.IsDir() || !slices.Contains(sourceExtensions, filepath.Ext(path)):
			return nil
		}
		info, err := entry.Info()
		if err != nil || !info.ModTime().After(build.DeafFrom) || info.ModTime().After(build.Ended) {
			return nil
		}
		name, _ = filepath.Rel(root, path)
		return fs.SkipAll
	})
	return name
}
