// Package job keeps the records of jobs, as plain files with no daemon: a job's
// keeper writes its log and its result, and locks say who is alive.
package job

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"evt/internal/spool"
	"evt/internal/state"
)

const (
	recordSuffix = ".json"
	maxName      = 64
	// projectGlob matches the folders of projects, and nothing that a user would keep in $EVT_DIR.
	projectGlob = "jobs-????????????"
)

// A Project is the scope of job names.
type Project struct {
	// Root is the nearest folder upwards that holds .git, or else Folder, the current one.
	Root, Folder string
	dir          string
}

// Here returns the project of the current folder.
func Here() (p Project, err error) {
	if p.Folder, err = os.Getwd(); err == nil {
		p.Folder, err = filepath.EvalSymlinks(p.Folder)
	}
	p.Root = p.Folder
	for dir := p.Folder; ; dir = filepath.Dir(dir) {
		if isRepository(dir) {
			p.Root = dir
			break
		} else if dir == filepath.Dir(dir) {
			break
		}
	}
	digest := sha256.Sum256([]byte(p.Root))
	p.dir = filepath.Join(spool.Home(), fmt.Sprintf("jobs-%x", digest[:6]))
	return p, err
}

// isRepository is false for a folder such as /tmp, where anyone may put a .git: Codex's sandbox does, for a while.
func isRepository(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return false
	}
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&fs.ModeSticky == 0
}

// Everywhere returns all projects that have records.
func Everywhere() (all []Project) {
	entries, _ := os.ReadDir(spool.Home())
	for _, entry := range entries {
		if matches, _ := filepath.Match(projectGlob, entry.Name()); matches && entry.IsDir() {
			all = append(all, Project{dir: filepath.Join(spool.Home(), entry.Name())})
		}
	}
	return all
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-", r)
}

// CheckName refuses a name that would not be one plain word to a shell or a file system.
func CheckName(name string) error {
	if name == "" || len(name) > maxName || name[0] == '.' || name[0] == '-' || strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) }) {
		return fmt.Errorf("%q is no job name: use up to %d letters, digits, dots, dashes and underscores, with no slash, and no dot or dash first", name, maxName)
	}
	return nil
}

// trust refuses records that another user could have planted.
func trust() error {
	if _, err := os.Lstat(spool.Home()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	_, err := spool.MakeHome()
	return err
}

// Names lists the project's jobs.
func (p Project) Names() (names []string, err error) {
	if err := trust(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(p.dir)
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), recordSuffix); ok && !entry.IsDir() {
			names = append(names, name)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return names, err
}

// Dir returns the folder in which a record appears for each new job.
func (p Project) Dir() string { return p.dir }

// Changed returns when a record last came or went.
func (p Project) Changed() (at time.Time) {
	if info, err := os.Stat(p.dir); err == nil {
		at = info.ModTime()
	}
	return at
}

func (p Project) recordPath(name string) string { return filepath.Join(p.dir, name+recordSuffix) }

// Read returns the record of a name that Names gave.
func (p Project) Read(name string) (*Job, error) {
	record, err := state.ReadJob(p.recordPath(name))
	if err != nil {
		return nil, err
	}
	return &Job{Job: record, dir: filepath.Join(p.dir, record.Run)}, nil
}

// Find returns the record of a name that the user gave.
func (p Project) Find(name string) (*Job, error) {
	if err := errors.Join(CheckName(name), trust()); err != nil {
		return nil, err
	}
	j, err := p.Read(name)
	if !errors.Is(err, fs.ErrNotExist) {
		return j, err
	}
	names, _ := p.Names()
	if len(names) == 0 {
		return nil, fmt.Errorf("there is no job %s, nor any other in %s; evt jobs --all lists those of every project", name, p.Root)
	}
	// Those that the user named come first.
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(len(madeUp().FindString(a)), len(madeUp().FindString(b)))
	})
	const most = 20
	if len(names) > most {
		names = append(names[:most], "and more")
	}
	return nil, fmt.Errorf("there is no job %s; this project has: %s", name, strings.Join(names, " "))
}

var madeUp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-[0-9a-f]{6}$`) })

// sweep deletes the records that nothing has touched for long. It is
// housekeeping, so its errors do not matter.
func sweep() {
	old := func(entry fs.DirEntry) bool {
		info, err := entry.Info()
		return err == nil && time.Since(info.ModTime()) > spool.MaxAge
	}
	for _, p := range Everywhere() {
		entries, _ := os.ReadDir(p.dir)
		for _, entry := range entries {
			if !entry.IsDir() || !old(entry) {
				continue
			}
			run := &Job{dir: filepath.Join(p.dir, entry.Name())}
			files, _ := os.ReadDir(run.dir)
			if run.held(keeperLock) || run.held(watchLock) || slices.ContainsFunc(files, func(file fs.DirEntry) bool { return !old(file) }) {
				continue
			}
			for _, name := range []string{entry.Name(), madeUp().ReplaceAllString(entry.Name(), "")} {
				if j, err := p.Read(name); err == nil && j.dir == run.dir {
					_, _ = os.Remove(p.recordPath(name)), os.Remove(p.claimPath(name))
				}
			}
			_ = os.RemoveAll(run.dir)
		}
	}
}
