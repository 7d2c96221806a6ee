package follow

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"evt/internal/line"
	"evt/internal/state"
)

// maxOpenLogs is how many logs keep their files open between looks, at most.
const maxOpenLogs = 1024

// news is what a log has to report. With no field set, only its position has changed.
type news struct {
	text *line.Text
	// doubt is the note for text that decides nothing.
	doubt string
	// gaps say why lines may be missed.
	gaps []string
}

// A logSet is all the logs of one watch. It sees to it that no file is read twice.
type logSet struct {
	// report takes a log's news together with its position.
	report func(*log, news)
	// statePath is the real path of the state file, if there is one.
	statePath string
	// ending says that the watch is about to end, so nothing can wait for a later look.
	ending bool

	logs           []*log
	byPath, byHome map[string]*log
	// owners says which log reads a file. evt's own outputs have an entry that is nil.
	owners  map[inode]*log
	folders map[string]*folder
	// openLogs is how many logs keep their files open. An open file can be read whatever becomes of its name.
	openLogs int
	reader   reader
}

func newLogSet(report func(*log, news), statePath string, outputs []*os.File) *logSet {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	s := &logSet{
		report: report, statePath: statePath,
		byPath: map[string]*log{}, byHome: map[string]*log{}, owners: map[inode]*log{},
		folders:  map[string]*folder{},
		openLogs: int(min(limit.Cur/(2*maxCursors), maxOpenLogs)),
		reader:   reader{splitter: line.NewSplitter()},
	}
	for _, output := range outputs {
		if info, err := output.Stat(); err == nil && info.Mode().IsRegular() {
			s.owners[inodeOf(info)] = nil
		}
	}
	return s
}

// add follows a path from now on. No sibling from before since is read.
func (s *logSet) add(path string, since int64) *log {
	l := &log{set: s, path: path, label: path, home: realPath(path)}
	l.known = since
	l.linked = l.home != absolute(path)
	s.byPath[absolute(path)] = l
	s.logs = append(s.logs, l)
	return l
}

// isState reports the real path of the state file, or of one that belongs to it.
func (s *logSet) isState(path string) bool {
	suffix, ok := strings.CutPrefix(path, s.statePath)
	return ok && s.statePath != "" && (suffix == "" || suffix == state.LockSuffix || suffix == state.DraftSuffix)
}

// folder returns a listing that is from the current look.
func (s *logSet) folder(path string) *folder {
	f := s.folders[path]
	if f == nil {
		f = &folder{path: path}
		s.folders[path] = f
	}
	if !f.checked {
		f.refresh()
	}
	return f
}

// locate finds out which file is which.
func (s *logSet) locate() {
	for _, f := range s.folders {
		f.checked = false
	}
	slices.SortStableFunc(s.logs, claimOrder)
	clear(s.byHome)
	for _, l := range s.logs {
		s.byHome[l.home] = cmp.Or(s.byHome[l.home], l)
		l.parent = nil
	}
	for i, l := range s.logs {
		l.staysOpen = i < s.openLogs
		l.update()
	}
}

// claimOrder says which of two logs gets a file that both could read: one that reads
// files already, then runs/2/a.log before runs/latest/a.log, and a.log before a.log.1.
func claimOrder(a, b *log) int {
	return cmp.Or(cmp.Compare(a.claimRank(), b.claimRank()), cmp.Compare(len(a.home), len(b.home)))
}

func (l *log) claimRank() int {
	switch {
	case len(l.cursors) > 0:
		return 0
	case !l.linked:
		return 1
	}
	return 2
}

// isOthers reports a file that is evt's output, or that another log than l reads.
func (s *logSet) isOthers(id inode, l *log) bool {
	owner, owned := s.owners[id]
	return owned && owner != l
}

// isDisturbed reports that files of some log have to be found again.
func (s *logSet) isDisturbed() bool {
	return slices.ContainsFunc(s.logs, func(l *log) bool { return l.disturbed })
}
