// Package tail reads log files by name, as they grow and are rotated.
//
// It reads a file as part of a log only where that can be proven, by five rules:
//
//  1. A file is known by its inode, an offset, and the hashes of its first bytes and of
//     those last read. An open file is read to its end whatever becomes of its name.
//  2. When the path no longer holds it, reading goes on in the one sibling that has its
//     inode or its bytes, gzipped or not.
//  3. Then come the newer files of that sibling's series (a.3.gz, a.2.gz, a.1), in order.
//  4. In every other case nothing more is read, and a gap names the files concerned.
//  5. After a gap, a verdict that rests on the absence of a line is UNKNOWN. That is up to the caller.
//
// An empty log has no bytes to prove a copy by. There the rotation before it shows the
// series, and if there was none, the text of new siblings is reported as unproven.
//
// A Set has a Log for each path, and a Log has a cursor in each of its files. Locate
// makes a survey of each log's files, to which trace.go applies rules 1 and 2, newer.go
// rule 3, and siblings.go rule 4. Read then reads on at the cursors.
package tail

import (
	"cmp"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/sys/fsutil"
	"evt/internal/text/line"
)

// maxOpenLogs is how many logs keep their files open between looks, at most.
const maxOpenLogs = 1024

// News is what a log has to report. With no field set, only its position has changed.
type News struct {
	Text *line.Text
	// Doubt is the note for text that decides nothing.
	Doubt string
	// Gaps say why lines may be missed.
	Gaps []string
	// Rotations counts the files that have come after the last one known.
	Rotations int
}

// A Set is all the logs of one watch. It sees to it that no file is read twice.
type Set struct {
	Logs []*Log
	// Ending says that the watch is about to end, so nothing can wait for a later look.
	Ending bool

	report  func(*Log, News)
	ignores func(realPath string) bool
	byHome  map[string]*Log
	// owners says which log reads a file. evt's own outputs have an entry that is nil.
	owners  map[inode]*Log
	folders folders
	// openLogs is how many logs keep their files open. An open file can be read whatever becomes of its name.
	openLogs int
	reader   reader
}

// NewSet returns a Set that reports each log's news as its position changes. It reads none of
// outputs, and opens no sibling that ignores picks: on macOS, closing app.log.state.lock would give up its lock.
func NewSet(report func(*Log, News), ignores func(realPath string) bool, outputs []*os.File) *Set {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	s := &Set{
		report:   report,
		ignores:  ignores,
		byHome:   map[string]*Log{},
		owners:   map[inode]*Log{},
		folders:  folders{},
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

// Add follows a path from now on. No sibling that was last written well before since is read.
func (s *Set) Add(path string, since time.Time) *Log {
	l := &Log{Path: path, Label: path, Home: fsutil.RealPath(path), set: s}
	l.known = since.Add(-clockSlack).UnixNano()
	l.linked = l.Home != fsutil.Absolute(path)
	s.Logs = append(s.Logs, l)
	return l
}

// Start is the first Locate of logs that have no earlier position. It takes all their siblings for old.
func (s *Set) Start() {
	for _, l := range s.Logs {
		l.starting = true
		// The siblings' own times are taken instead, since a server's clock may be behind.
		l.known = 0
	}
	s.Locate()
}

// Locate finds out which file is which.
func (s *Set) Locate() {
	s.folders.expire()
	slices.SortStableFunc(s.Logs, claimOrder)
	clear(s.byHome)
	for _, l := range s.Logs {
		s.byHome[l.Home] = cmp.Or(s.byHome[l.Home], l)
	}
	for i, l := range s.Logs {
		l.staysOpen = i < s.openLogs
		l.locate()
	}
}

// claimOrder says which of two logs gets a file that both could read: one that reads
// files already, then runs/2/a.log before runs/latest/a.log, and a.log before a.log.1.
func claimOrder(a, b *Log) int {
	return cmp.Or(cmp.Compare(a.claimRank(), b.claimRank()), cmp.Compare(len(a.Home), len(b.Home)))
}

func (l *Log) claimRank() int {
	switch {
	case len(l.cursors) > 0:
		return 0
	case !l.linked:
		return 1
	}
	return 2
}

// Disturbed reports that files have moved, so that reading needs another Locate.
func (s *Set) Disturbed() bool {
	return slices.ContainsFunc(s.Logs, func(l *Log) bool { return l.disturbed })
}

// Read lets the logs take turns until they are read as far as they went at the last
// Locate, or stop says so after a round. more says that some text is left. An error is that of the log failed.
func (s *Set) Read(stop func() bool) (more bool, failed *Log, err error) {
	for {
		more = false
		for _, l := range s.Logs {
			unread, err := l.read()
			if err != nil {
				return false, l, err
			}
			more = more || unread
		}
		if !more || stop() {
			return more || s.Disturbed(), nil, nil
		}
	}
}

// Flush reports the lines that have no end. Unless their writer has ended, they decide nothing.
func (s *Set) Flush(writerEnded bool) {
	for _, l := range s.Logs {
		for i := range slices.Backward(l.cursors) {
			l.flush(i, writerEnded, "")
		}
	}
}
