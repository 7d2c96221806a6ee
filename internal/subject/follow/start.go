package follow

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"evt/batch"
	"evt/emit"
	"evt/internal/line"
	"evt/internal/proc"
	"evt/internal/spool"
	"evt/internal/state"
	"evt/internal/subject"
)

// maxDescriptors is how many files stay open between looks, at most.
const maxDescriptors = 1024

// start finds the starting point, quickly, so that even the shortest watch can
// store it. It returns an outcome if that ends the watch.
func (f *Subject) start() *subject.Outcome {
	f.byPath, f.byHome, f.readers, f.folders = map[string]*followed{}, map[string]*followed{}, map[identity]*followed{}, listings{}
	f.pathOf, f.reader.splitter = map[state.FileID]string{}, line.NewSplitter()
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	f.spare = int(min(limit.Cur/4, maxDescriptors))
	for _, output := range f.Outputs {
		if info, err := output.Stat(); err == nil && info.Mode().IsRegular() {
			f.outputs = append(f.outputs, identityOf(output, info))
		}
	}
	saved := f.State.Follow
	for i, argument := range f.Paths {
		var n *followed
		if f.isPattern(i) {
			f.patterns = append(f.patterns, &pattern{text: argument, matchedAt: time.Now()})
		} else if !f.isOwn(argument) || spool.Holds(absolute(argument)) {
			n = f.add(argument, false)
		}
		f.arguments = append(f.arguments, n)
	}
	for _, path := range f.DoneFiles {
		f.done = append(f.done, &doneFile{path: path})
	}
	if saved != nil {
		f.resume(saved)
		return nil
	}
	return f.startAfresh()
}

// isPattern reports that an argument is a pattern, and was no file's name to an earlier watch.
func (f *Subject) isPattern(index int) bool {
	saved := f.State.Follow
	return IsPattern(f.Paths[index]) && (saved == nil || len(saved.Positions[index].Open) == 0)
}

func (f *Subject) startAfresh() *subject.Outcome {
	progress := &state.Follow{Since: time.Now(), DoneKey: f.DoneKey, Unchecked: f.From == FromUnsaid && f.Select.Decides()}
	for _, pid := range f.Pids {
		f.pids = append(f.pids, proc.Identify(pid))
		progress.Pids = append(progress.Pids, state.Process(f.pids[len(f.pids)-1]))
	}
	f.expand()
	for _, n := range f.paths {
		// No sibling that is there already is a rotation to be read.
		n.modified, n.disturbed = math.MaxInt64, true
	}
	f.survey()
	for _, n := range f.paths {
		if n.failure != nil && !absent(n.failure) {
			return unreadable(n.path, n.failure)
		}
		if n.modified == math.MaxInt64 {
			n.modified = 0
		}
		if g := n.current; g != nil && f.From != FromStart && g.open() == nil {
			if g.Offset, g.print = g.seen.size, g.file.printAt(g.seen.size); f.From == FromEnd {
				g.Origin = g.Offset
			}
			// This finds the start of a line that is still being written.
			g.Held = f.reader.lookBack(g, f.recentBytes(), func(line.Text, bool) bool { return true })
			g.rest(&f.spare)
		}
	}
	for _, d := range f.done {
		switch err := d.look(); {
		case err != nil:
			return unreadable(d.path, err)
		case d.seen == nil, f.From == FromStart:
		case f.From == FromUnsaid:
			return refuseOld(d.path+" existed before the watch began", d.seen.Modified)
		default:
			d.old = []state.Stamp{*d.seen}
			progress.IgnoreDoneFile(*d.seen)
		}
	}
	f.turn(func(feed *subject.LockedFeed) {
		for _, n := range f.paths {
			n.store(feed)
		}
		f.State.Follow = progress
		feed.RequestCheckpoint()
	})
	return nil
}

func (f *Subject) recentBytes() int64 {
	return int64(min(subject.HistoryBytes(len(f.paths)), line.BlockSize))
}

func refuseOld(what string, modified int64, evidence ...batch.Line) *subject.Outcome {
	return new(subject.Says(emit.Unknown, what, "last written "+emit.Duration(time.Since(time.Unix(0, modified)))+" ago",
		"--from start accepts it, --from end ignores it").Showing(evidence))
}

func (f *Subject) resume(saved *state.Follow) {
	f.resumed = true
	for _, process := range saved.Pids {
		f.pids = append(f.pids, proc.Identity(process))
	}
	for _, d := range f.done {
		d.old = saved.IgnoredDoneFiles()
	}
	for i, position := range saved.Positions {
		var n *followed
		if i < len(f.arguments) {
			n = f.arguments[i]
		} else {
			n = f.add(position.Path, true)
		}
		if n != nil {
			n.resume(position, saved)
		}
	}
	f.turn(func(feed *subject.LockedFeed) {
		saved.DoneKey = f.DoneKey
		f.arrange(feed)
	})
}

func (n *followed) resume(position state.Position, saved *state.Follow) {
	// A label stays as it was first spelled, since --dedupe knows lines by it.
	n.label = cmp.Or(position.Label, n.label)
	n.past, n.modified, n.resumed, n.disturbed = position.Past, position.Modified, true, true
	if n.modified == 0 {
		n.modified = saved.Since.Add(-clockSlack).UnixNano()
	}
	for _, m := range position.Open {
		n.open = append(n.open, &generation{Mark: m, active: time.Now()})
	}
	if len(n.open) > 0 && !position.Vacant {
		if n.current = n.open[len(n.open)-1]; n.current.Dir != filepath.Dir(n.home) {
			n.home = filepath.Join(n.current.Dir, filepath.Base(n.home))
		}
	}
	n.follow.turn(func(feed *subject.LockedFeed) {
		if n.position = position; saved.DoneKey == n.follow.DoneKey {
			feed.ResumeDoneLines(n.label, position.DoneLines)
		}
	})
}

// recall takes in old text, as much as the watch has a use for. It returns an
// outcome if a first watch finds a line there that would have decided.
func (f *Subject) recall() (end *subject.Outcome) {
	if f.resumed {
		f.survey()
	}
	unchecked := f.State.Follow.Unchecked
	for _, n := range f.paths {
		for _, g := range slices.Backward(n.open) {
			if end == nil && !f.over && g.located && g.Offset > g.Origin && !g.Unproven {
				end = n.recall(g, unchecked)
				g.rest(&f.spare)
				break
			}
		}
	}
	if end == nil && unchecked {
		f.turn(func(feed *subject.LockedFeed) {
			f.State.Follow.Unchecked = false
			feed.RequestCheckpoint()
		})
	}
	return end
}

func (n *followed) recall(g *generation, unchecked bool) (end *subject.Outcome) {
	f := n.follow
	span := f.recentBytes()
	switch {
	case unchecked:
		span = g.Offset
	case f.NeedsHistory():
		span = int64(subject.HistoryBytes(len(f.paths)))
	case !f.resumed:
		return nil
	}
	// The line end before the origin shows that a whole line starts there.
	f.reader.lookBack(g, min(span, g.Offset-g.Origin+1), func(text line.Text, last bool) bool {
		return f.turn(func(feed *subject.LockedFeed) {
			if last && f.resumed && !unchecked {
				feed.Replay(n.label, text)
			} else {
				feed.Remember(n.label, text)
			}
			if !unchecked {
				return
			}
			if last {
				text.Block = slices.Concat(text.Block, line.Clean(text.Unfinished), []byte{'\n'})
			}
			if found := feed.Rules().FirstVerdict(text.Block); found != nil {
				end = refuseOld("the line above was in "+n.path+" before the watch began", g.seen.modified, *found)
			}
		}) && end == nil
	})
	return end
}
