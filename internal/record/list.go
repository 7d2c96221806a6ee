package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"evt/internal/record/spool"
	"evt/internal/record/state"
)

// recordSuffix ends the file, in a project's folder, that leads from a name to its latest run.
const recordSuffix = ".json"

// A Scope is the projects whose jobs are meant. The zero Scope is every project.
type Scope struct{ pattern string }

// Everywhere is the jobs of every project.
var Everywhere Scope

// Scope returns the jobs of this project.
func (p Project) Scope() Scope { return Scope{pattern: p.folderName()} }

// folders returns the folders of the scope's projects, in all homes. A home that
// is refused hides none of the others: refusal says why, if it has such a folder.
func (s Scope) folders() (folders []string, refusal error) {
	for _, home := range spool.Homes() {
		err := home.Check()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		found := s.foldersIn(home)
		switch {
		case err == nil:
			folders = appendNew(folders, found)
		case refusal == nil && (len(found) > 0 || !home.Temporary):
			refusal = err
		}
	}
	return folders, refusal
}

// appendNew leaves out a folder that has been found by another path, as when $TMPDIR is a link to /tmp.
func appendNew(folders, found []string) []string {
	earlier := folders
	for _, folder := range found {
		if !slices.ContainsFunc(earlier, func(other string) bool { return sameFolder(folder, other) }) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func sameFolder(a, b string) bool {
	if filepath.Base(a) != filepath.Base(b) {
		return false
	}
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func (s Scope) foldersIn(home spool.Home) (folders []string) {
	if s.pattern != "" {
		folder := filepath.Join(home.Path, s.pattern)
		if _, err := os.Stat(folder); err != nil {
			return nil
		}
		return []string{folder}
	}
	// A home that cannot be read has no projects to show.
	entries, _ := os.ReadDir(home.Path)
	for _, entry := range entries {
		if matches, _ := filepath.Match(projectGlob, entry.Name()); matches && entry.IsDir() {
			folders = append(folders, filepath.Join(home.Path, entry.Name()))
		}
	}
	return folders
}

// An Entry is a name in a project, with its Job or else the reason why that cannot be read.
type Entry struct {
	Name string
	Job  *Job
	Err  error
	// folder is the project's, in the home that has this record.
	folder string
}

// List returns the latest run of each name. Records are read on all CPUs.
func (s Scope) List() ([]Entry, error) {
	folders, refusal := s.folders()
	if len(folders) == 0 && refusal != nil {
		return nil, refusal
	}
	var entries []Entry
	for _, folder := range folders {
		names, err := namesIn(folder)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			entries = append(entries, Entry{Name: name, folder: folder})
		}
	}
	InParallel(len(entries), func(i int) { entries[i] = readEntry(entries[i].folder, entries[i].Name) })
	return latest(entries), nil
}

// InParallel calls work for each index below count, on all CPUs.
func InParallel(count int, work func(index int)) {
	step := runtime.GOMAXPROCS(0)
	var workers sync.WaitGroup
	for first := range min(step, count) {
		workers.Go(func() {
			for i := first; i < count; i += step {
				work(i)
			}
		})
	}
	workers.Wait()
}

func namesIn(folder string) (names []string, err error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), recordSuffix); ok && !entry.IsDir() {
			names = append(names, name)
		}
	}
	return names, err
}

func readEntry(folder, name string) Entry {
	j, err := readJob(folder, filepath.Join(folder, name+recordSuffix))
	return Entry{Name: name, Job: j, Err: err, folder: folder}
}

// readJob reads the document at path, of a run in a project's folder.
func readJob(folder, path string) (*Job, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !spool.IsOwn(info) {
		return nil, fmt.Errorf("%s: it belongs to another user", path)
	}
	run, err := state.ReadRun(path)
	if err != nil {
		return nil, err
	}
	return &Job{Run: run, dir: filepath.Join(folder, run.ID)}, nil
}

// latest keeps one entry for each name of a project, and none that has just been deleted.
func latest(entries []Entry) (kept []Entry) {
	type key struct{ project, name string }
	places := map[key]int{}
	for _, entry := range entries {
		if errors.Is(entry.Err, fs.ErrNotExist) {
			continue
		}
		k := key{filepath.Base(entry.folder), entry.Name}
		place, known := places[k]
		switch {
		case !known:
			places[k] = len(kept)
			kept = append(kept, entry)
		case entry.beats(kept[place]):
			kept[place] = entry
		}
	}
	return kept
}

// beats says which of two homes has the job that a name means: one that runs, then
// one that cannot be read and so may run, then the newest.
func (e Entry) beats(other Entry) bool {
	if running := e.running(); running != other.running() {
		return running
	}
	if e.Err != nil || other.Err != nil {
		return e.Err != nil
	}
	return e.Job.Started.After(other.Job.Started)
}

// Swept reports a job whose record has been deleted since it was listed. The file with its name goes first.
func (j *Job) Swept() bool {
	_, err := os.Lstat(filepath.Join(filepath.Dir(j.dir), j.Name+recordSuffix))
	return errors.Is(err, fs.ErrNotExist)
}

func (e Entry) running() bool { return e.Err == nil && e.Job.Running() }
