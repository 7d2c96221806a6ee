package follow

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"evt/emit"
	"evt/internal/line"
	"evt/internal/state"
	"evt/internal/subject"
)

const (
	// maxOpen is how many generations are read at once: a writer may stay on a
	// file through several rotations.
	maxOpen = 8
	// deletedQuiet is how long a deleted file is silent before its space is given back.
	deletedQuiet = time.Minute
	// turnBlocks is how much of one path is read before the others get their turn.
	turnBlocks = 16
)

// followed is one path, and the generations of text that have been behind it.
type followed struct {
	follow      *Subject
	path, label string
	// matched says that a pattern brought it, so it need not exist.
	matched bool
	// home is the path after symlinks, beside which its rotations are.
	home string
	// base is a followed path of whose rotations this has the name.
	base *followed

	// open is oldest first. current, if the path has a file, is its last.
	open    []*generation
	current *generation
	// past has the siblings that are not to be read.
	past []state.Mark
	// modified is the time of the file at the path when all its siblings were last known.
	modified int64
	// resumed says that no survey has been made since an earlier watch.
	resumed bool

	// surveyed is the siblings at the last survey, and disturbed calls for another.
	surveyed   []stamp
	surveyedAt time.Time
	disturbed  bool
	// updatedAt is the look in which it was last updated.
	updatedAt int

	// failure is why the path cannot be opened, since failingSince.
	failure      error
	failingSince time.Time
	// noted says that the reader knows of this spell of absence.
	noted bool
	// position is what was last reported. It belongs to whoever has the turn.
	position state.Position
}

// glance takes the sizes of the files, and sees whether they are still the same ones.
func (n *followed) glance() {
	head, err := openFile(n.path)
	defer head.close()
	if n.fail(err); head != nil {
		n.follow.pathOf[head.FileID] = n.path
	}
	if head == nil || n.current == nil {
		n.disturbed = n.disturbed || n.current != nil || head != nil && n.mayRead(head.identity)
	} else if head.identity != n.current.seen.identity {
		n.disturbed = true
	}
	// The newest is first, so that no older file is seen to end sooner than it did by then.
	for _, g := range slices.Backward(n.open) {
		n.disturbed = !g.refresh() || n.disturbed
		g.rest(&n.follow.spare)
	}
}

func (n *followed) fail(err error) {
	if err == nil || n.failure == nil || absent(err) != absent(n.failure) {
		n.failingSince, n.noted = time.Now(), false
	}
	n.failure = err
}

// mayRead reports that a file at the path is nobody else's.
func (n *followed) mayRead(id identity) bool {
	mine := slices.ContainsFunc(n.open, func(g *generation) bool { return g.FileID == id.FileID })
	return mine || !n.follow.othersRead(n, id) &&
		(n.base == nil || slices.ContainsFunc(n.base.past, func(m state.Mark) bool { return m.FileID == id.FileID && m.Stranger }))
}

// update makes a survey if the glance, or a change among the siblings, calls for one.
func (n *followed) update() {
	stamps := stampsOf(n.follow.folders.of(filepath.Dir(n.home), n.follow.looks), n.home)
	for _, sibling := range stamps {
		if other := n.follow.byHome[filepath.Join(filepath.Dir(n.home), sibling.name)]; other != nil && shapeOf(sibling.name, filepath.Base(n.home)) != "" {
			other.base = n
		}
	}
	blind := n.current == nil || n.current.Offset == 0
	if n.base != nil && n.current == nil && n.failure == nil {
		n.glance()
	}
	changed := !slices.Equal(stamps, n.surveyed)
	// Siblings that merely grow can wait, but a new one may be a copy, and must be judged before more is read.
	grown := slices.EqualFunc(stamps, n.surveyed, func(a, b stamp) bool { return a.sameFile(b) && (a.size == 0) == (b.size == 0) })
	switch {
	case n.disturbed && len(stamps)+len(n.open) == 0 && n.adoptFirst():
	case n.disturbed || changed && (blind || !grown || time.Since(n.surveyedAt) >= lookInterval):
		n.disturbed = !n.reconcile()
	default:
		for _, g := range n.open {
			g.pin()
		}
		if !changed && n.current != nil {
			n.modified = n.current.seen.modified
		}
	}
}

// adoptFirst spares a path with no siblings and no history the listings of a survey.
func (n *followed) adoptFirst() bool {
	s := &survey{followed: n}
	s.headFile, s.failure = openFile(n.path)
	defer s.headFile.close()
	if s.headFile != nil && n.mayRead(s.headFile.identity) {
		s.headFile.path = resolve(n.path)
		s.latest = generation{active: time.Now()}.movedTo(s.headFile)
		s.generations = []*generation{s.latest}
	}
	if s.headFile != nil && s.headFile.path != n.home {
		return false
	}
	n.adopt(s)
	n.disturbed = false
	return true
}

// adopt takes over what a survey found.
func (n *followed) adopt(s *survey) {
	for _, g := range s.lost {
		n.reportRest(g)
	}
	for _, old := range n.open {
		delete(n.follow.readers, old.seen.identity)
		if i := slices.IndexFunc(s.generations, func(g *generation) bool { return g.seen.identity == old.seen.identity }); i < 0 || slices.Contains(s.lost, old) {
			old.close()
		} else {
			s.generations[i].file = old.file
		}
	}
	for _, g := range s.generations {
		if n.follow.readers[g.seen.identity] = n; g.target < g.Offset || g.Offset == 0 || g.Copy || g.Compressed {
			g.target = g.seen.size
		}
		for _, c := range s.siblings {
			if c.identity == g.seen.identity && g.file == nil {
				g.file, c.text = c.text, nil
			}
		}
		// If this fails, reading finds out.
		_ = g.open()
		g.rest(&n.follow.spare)
	}
	n.open, n.current, n.past = s.generations, s.latest, s.passed
	n.surveyed, n.surveyedAt, n.resumed = s.stamps, time.Now(), false
	if n.fail(s.failure); n.current != nil {
		n.home, n.modified = n.current.seen.path, n.current.seen.modified
	}
	n.follow.turn(func(feed *subject.LockedFeed) {
		for _, gap := range s.gaps {
			n.follow.noteGap(feed, gap)
		}
		n.store(feed)
	})
}

// chain returns the generation at index, after the copies whose unfinished line it goes on with.
func (n *followed) chain(index int) (chain []*generation) {
	g := n.open[index]
	for _, earlier := range n.open[:index] {
		// A lone sibling that is not proven is no link between two other files.
		if g.Held == g.Offset && earlier.Copy && earlier.Held > 0 && (!g.Unproven || earlier.Unproven && !n.isLone(g)) {
			chain = append(chain, earlier)
		}
	}
	return append(chain, g)
}

func (n *followed) isLone(g *generation) bool {
	return n.filesOf(shapeOf(filepath.Base(g.seen.path), filepath.Base(n.home)), n.surveyed) < 2
}

// read reports new text, oldest first. more says that there is more to do at once.
func (n *followed) read() (more bool, err error) {
	defer func() {
		for _, g := range n.open {
			g.rest(&n.follow.spare)
		}
	}()
	blocks := 0
	for i := 0; i < len(n.open) && !n.disturbed; i++ {
		g := n.open[i]
		for ; g.Offset < g.target; blocks++ {
			if blocks == turnBlocks || n.follow.over {
				return true, nil
			}
			chain := n.chain(i)
			text, err := n.follow.reader.next(chain)
			switch {
			case errors.Is(err, errMoved):
				n.disturbed = true
				return true, nil
			case err != nil && g == n.current:
				return false, err
			case err != nil:
				g.target, g.Held = g.Offset, 0
				n.follow.turn(func(feed *subject.LockedFeed) {
					n.follow.noteGap(feed, "cannot read "+g.seen.path+": "+emit.PlainError(err))
				})
			default:
				n.report(text, cmp.Or(firstUnproven(chain), g))
			}
		}
		g.rest(&n.follow.spare)
	}
	if !n.disturbed {
		n.retire()
	}
	return n.disturbed, nil
}

func (n *followed) report(text line.Text, from *generation) {
	n.follow.turn(func(feed *subject.LockedFeed) {
		if from.Unproven && feed.Rules().FirstVerdict(text.Block) != nil {
			n.follow.noteGap(feed, from.seen.path+" has a line that would decide, but is not proven to be a rotation of "+n.label)
		}
		feed.Take(n.label, text)
		n.store(feed)
	})
}

// reportRest shows what is known of the unfinished line of a generation that is lost.
func (n *followed) reportRest(g *generation) {
	if tail := g.print.tail; g.Held > 0 && g.Held <= int64(len(tail)) && g.Offset > g.Origin {
		n.report(line.Text{Block: append(line.Clean(tail[int64(len(tail))-g.Held:]), '\n'), Unproven: true}, new(generation))
	}
}

// flush reports a generation's unfinished line, unless --from end said to ignore
// it. Only one that has ended for good may decide.
func (n *followed) flush(index int, ended bool) {
	chain := n.chain(index)
	if g := n.open[index]; slices.ContainsFunc(chain, func(g *generation) bool { return g.Held > 0 && g.Offset > g.Origin }) {
		text := n.follow.reader.flush(chain)
		text.Unproven = !ended || firstUnproven(chain) != nil
		n.report(text, g)
	}
}

// retire winds down old generations, all of which were just read.
func (n *followed) retire() {
	for i := 0; i < len(n.open); i++ {
		g := n.open[i]
		sealed := (g.Copy && !g.MayGrow || g.Compressed) && g.Held == 0 || g.Compressed && !g.Copy
		due := sealed || len(n.open) > maxOpen || g.deleted && time.Since(g.active) > deletedQuiet
		// One that has a followed path by now stays, so that it is not taken for new there.
		if g == n.current || !due || g.Offset < g.seen.size || g.Copy && g.Held > 0 && len(n.open) <= 4*maxOpen ||
			!sealed && !g.deleted && n.follow.names(g.seen.path) && shapeOf(filepath.Base(g.seen.path), filepath.Base(n.home)) == "" {
			continue
		}
		if g.Held > 0 {
			n.flush(i, false)
		}
		if !g.deleted {
			m := g.mark()
			n.past = append(slices.Clone(n.past), state.Mark{FileID: m.FileID, Dir: m.Dir, Offset: m.Offset, Head: m.Head, Tail: m.Tail, Modified: g.seen.modified, Own: !g.Unproven})
		}
		g.close()
		delete(n.follow.readers, g.seen.identity)
		n.open = slices.Delete(n.open, i, i+1)
		n.follow.turn(n.store)
		i--
	}
}

// store is called within a turn. Storing changes the folder, which brings another look: only news may store.
func (n *followed) store(feed *subject.LockedFeed) {
	if !n.follow.State.Kept() {
		return
	}
	was, at := n.position, n.position
	if n.follow.labelled {
		at.Label = n.label
	}
	at.Open, at.Past, at.Modified, at.DoneLines = nil, n.past, n.modified, feed.DoneLines(n.label)
	for _, g := range n.open {
		if !g.deleted || g == n.current || g.Offset < g.seen.size || g.Held > 0 {
			at.Open = append(at.Open, g.mark())
		}
	}
	if at.Vacant = n.current == nil && len(at.Open) > 0; !slices.Equal(was.Open, at.Open) || !slices.Equal(was.Past, at.Past) || was.Vacant != at.Vacant {
		n.position = at
		feed.RequestCheckpoint()
	}
}
