package follow

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"evt/internal/kind"
	"evt/internal/line"
	"evt/internal/state"
)

// clockSlack allows for file times that are coarse, or from a server's clock.
const clockSlack = 2 * time.Second

// resume reopens the files of a saved position, wherever in their folders they
// are now. The rest are lost until findRotated finds a copy.
func (n *name) resume(saved state.Position) {
	n.past = saved.Past
	for i, m := range saved.Open {
		if f := n.locate(m); f != nil {
			f.resumeAt(m)
			n.open = append(n.open, f)
		} else {
			n.lost = append(n.lost, lostFile{Mark: m, expected: i < len(saved.Open)-1})
		}
	}
	if len(n.open) > 0 && (len(n.lost) == 0 || n.lost[len(n.lost)-1].expected) {
		n.current = n.open[len(n.open)-1]
	}
}

func (n *name) locate(m state.Mark) *logFile {
	try := func(path string) *logFile {
		if info, err := os.Stat(path); err != nil || sysStat(info).Ino != m.Inode {
			return nil
		}
		f, err := openLog(path)
		if err != nil {
			return nil
		}
		if f.id != m.FileID || !f.holds(m) {
			f.close()
			return nil
		}
		f.resolve()
		return f
	}
	if f := try(n.path); f != nil {
		return f
	}
	entries, _ := os.ReadDir(m.Dir)
	for _, entry := range entries {
		if f := try(filepath.Join(m.Dir, entry.Name())); f != nil {
			return f
		}
	}
	return nil
}

// home returns the path that rotated files are named after.
func (n *name) home() string {
	if n.current != nil {
		return n.current.path
	}
	return n.path
}

func (n *name) folderChanged() bool {
	info, err := os.Stat(filepath.Dir(n.home()))
	return err == nil && info.ModTime().After(n.searched.Add(-clockSlack))
}

// rotatedName reports whether entry is base with a number or a date added.
func rotatedName(entry, base string) bool {
	suffix, ok := strings.CutPrefix(entry, base)
	return ok && len(suffix) > 1 && strings.ContainsAny(suffix[:1], ".-_") && strings.Trim(suffix, ".-_0123456789T") == ""
}

// rotatedFiles opens the rotated files that nobody reads, oldest first.
func (n *name) rotatedFiles() (files []*logFile) {
	n.searched = time.Now()
	dir, base := filepath.Split(n.home())
	entries, _ := os.ReadDir(cmp.Or(dir, "."))
	for _, entry := range entries {
		if !rotatedName(entry.Name(), base) {
			continue
		}
		f, err := openLog(dir + entry.Name())
		if err != nil {
			continue
		}
		if _, known := n.follow.reading(f); known != nil {
			f.close()
			continue
		}
		f.resolve()
		files = append(files, f)
	}
	slices.SortFunc(files, func(a, b *logFile) int {
		// Of files written in the same instant, app.log.2 is older than
		// app.log.1, but an earlier date is older than a later one.
		byName := cmp.Compare(a.path, b.path)
		if strings.HasPrefix(filepath.Base(a.path), base+".") && len(filepath.Base(a.path)) <= len(base+".999") {
			byName = -byName
		}
		return cmp.Or(a.info.ModTime().Compare(b.info.ModTime()), byName)
	})
	return files
}

// skipRotated takes note of the rotated files that predate the first watch.
func (n *name) skipRotated() {
	for _, f := range n.rotatedFiles() {
		n.past = append(n.past, f.skip())
	}
}

func (f *logFile) skip() state.Mark {
	defer f.close()
	f.seek(f.info.Size())
	return f.mark()
}

// A find is a rotated file that nobody reads.
type find struct {
	*logFile
	// copying says that its text is all in a file that is not truncated yet.
	copying bool
}

// survey lists the rotated files and notes which open files were truncated, as
// of one moment: a rotation during the listing starts it over.
func (n *name) survey() []find {
	for {
		var finds []find
		for _, f := range n.rotatedFiles() {
			size := f.info.Size()
			finds = append(finds, find{f, size == 0 || n.current != nil && n.current.printAt(size).equal(f.printAt(size))})
		}
		lost := len(n.lost)
		for _, f := range n.open {
			if f.rewritten() {
				was := *f
				n.lost = append(n.lost, lostFile{Mark: f.mark(), was: &was})
				f.splitter, f.origin = line.NewSplitter(), 0
				f.seek(0)
			}
		}
		if renamed := n.reopen(); !renamed && len(n.lost) == lost {
			return finds
		}
		for _, f := range finds {
			f.close()
		}
	}
}

// findRotated looks for text that went by unread: the copy of a file that was
// truncated, and files that came and were rotated between two looks. It reports
// whether it found any.
func (n *name) findRotated() bool {
	var found []*logFile
	var past []state.Mark
	for _, f := range n.survey() {
		known := slices.ContainsFunc(n.past, func(m state.Mark) bool { return m.FileID == f.id && f.holds(m) })
		original := slices.IndexFunc(n.lost, func(lost lostFile) bool { return lost.copiedTo(f.logFile) })
		switch {
		case known, f.info.ModTime().Before(n.follow.since.Add(-clockSlack)):
			past = append(past, f.skip())
		case original >= 0 && f.info.Size() < n.lost[original].Offset:
			// More was read from the original than the copy holds.
			past, n.lost[original].expected = append(past, f.skip()), true
		case original >= 0:
			f.resumeAt(n.lost[original].Mark)
			n.lost, found = slices.Delete(n.lost, original, original+1), append(found, f.logFile)
		case f.copying:
			f.close()
		default:
			found = append(found, f.logFile)
		}
	}
	at := len(n.open)
	if n.current != nil {
		at--
	}
	lost := n.lost
	n.open, n.past, n.lost = slices.Insert(n.open, at, found...), past, nil
	for _, file := range lost {
		switch {
		case file.was != nil:
			n.flush(file.was)
		case !file.expected:
			n.follow.turn(func() {
				n.follow.feed.Note(n.path+" was replaced or truncated since the last watch; lines written before that may be missed", false)
			})
		}
	}
	n.follow.turn(n.store)
	return len(found) > 0
}

func (lost lostFile) copiedTo(f *logFile) bool {
	size := f.info.Size()
	if size >= lost.Offset {
		return lost.Offset > 0 && f.holds(lost.Mark)
	}
	// A short copy can be told only by its start.
	head := f.printAt(min(lost.Offset, printBytes)).head
	return size > 0 && (kind.Exact(head) == lost.Head || lost.was != nil && bytes.HasPrefix(lost.was.print.head, head))
}
