package follow

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"evt/emit"
	"evt/internal/state"
)

// maxSurveys is how often in one look a folder that keeps changing is tried.
const maxSurveys = 5

// A survey finds out which file is which, as of one moment. It changes nothing
// until it is known that no file was renamed meanwhile.
type survey struct {
	*followed
	stamps []stamp
	// head is the file at the followed path, if there is one to be read there.
	head     *candidate
	headFile *file
	headEnd  state.Mark
	failure  error
	siblings []*candidate
	// disturbed says that a file went away while it was looked at.
	disturbed bool

	findings
}

// A candidate is a file that may be a generation.
type candidate struct {
	sighting
	// shape is empty unless its name is that of a rotation.
	shape string
	// known is its mark among the past files, if it has one.
	known *state.Mark
	// taken says that it is accounted for, and repeats that its text goes on in another file.
	taken, repeats bool
	// end is a mark at its end, and start its first bytes, once they were asked for.
	end   *state.Mark
	start []byte
	// text is kept open if it had to be unpacked, and err is why it cannot be read.
	text *file
	err  error
}

// reconcile brings the generations in line with the files, and reports whether it could.
func (n *followed) reconcile() bool {
	for range maxSurveys {
		s := n.survey()
		s.identify()
		stable := s.stable()
		if stable {
			n.adopt(s)
		}
		s.headFile.close()
		for _, c := range s.siblings {
			c.text.close()
		}
		if stable {
			return true
		}
	}
	return false
}

func (n *followed) survey() *survey {
	dir, base := filepath.Dir(n.home), filepath.Base(n.home)
	s := &survey{followed: n, stamps: stampsOf(list(dir), n.home)}
	// The followed file comes after the listing: its time must bound theirs.
	if s.headFile, s.failure = openFile(n.path); s.headFile != nil && n.mayRead(s.headFile.identity) {
		s.headFile.path = resolve(n.path)
		s.headEnd = s.headFile.end()
		// Its time must not be older than the text that was just seen.
		s.headFile.update()
		s.headFile.size = s.headEnd.Offset
		s.head = &candidate{sighting: s.headFile.sighting, text: s.headFile}
	}
	met := map[identity]bool{}
	for _, entry := range s.stamps {
		// Until its original is gone, a compressed file may be half written.
		plain, packed := strings.CutSuffix(entry.name, gzipSuffix)
		if entry.inode == 0 || packed && slices.ContainsFunc(s.stamps, func(other stamp) bool { return other.name == plain }) {
			continue
		}
		c := &candidate{sighting: sighting{path: filepath.Join(dir, entry.name), size: entry.size, modified: entry.modified}, shape: shapeOf(entry.name, base)}
		f, err := openFile(c.path)
		if c.Inode, c.err = entry.inode, err; err == nil {
			c.sighting = f.sighting
		}
		s.disturbed = s.disturbed || absent(err) || c.Inode != entry.inode
		c.known = n.recognise(c, f)
		f.close()
		if !met[c.identity] && (s.head == nil || c.identity != s.head.identity) && !n.follow.othersRead(n, c.identity) {
			s.siblings, met[c.identity] = append(s.siblings, c), true
		}
	}
	slices.SortFunc(s.siblings, olderFirst)
	return s
}

// recognise returns a sibling's mark among the past files. f is nil if it does not open.
func (n *followed) recognise(c *candidate, f *file) *state.Mark {
	for i, m := range n.past {
		same := m.Inode == c.Inode && m.Modified == c.modified
		if f != nil && c.compressed() {
			same = same && m.FileID == c.FileID
		} else if f != nil {
			same = m.FileID == c.FileID && f.holds(m)
		}
		if same {
			return &n.past[i]
		}
	}
	return nil
}

func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return cmp.Or(absolute(path), path)
}

// read passes a candidate's text to use, if it can be had.
func (s *survey) read(c *candidate, use func(*file)) {
	text := c.text
	if text == nil && c.err == nil {
		if text, c.err = c.reopen(c.compressed()); errors.Is(c.err, errMoved) {
			s.disturbed = true
		} else if c.compressed() {
			c.text = text
		} else {
			defer text.close()
		}
	}
	if text != nil {
		use(text)
	}
}

func (s *survey) holds(c *candidate, m state.Mark) (held bool) {
	if m.Offset <= c.size || c.compressed() {
		s.read(c, func(f *file) { held = f.holds(m) })
	}
	return held
}

// end is the zero mark for a file that cannot be read.
func (s *survey) end(c *candidate) state.Mark {
	if c.end == nil {
		c.end = new(state.Mark)
		s.read(c, func(f *file) { *c.end, c.start = f.end(), f.printAt(f.size).head })
	}
	return *c.end
}

// elsewhere looks for a generation's own file under any name.
func (s *survey) elsewhere(g *generation) *candidate {
	paths := []string{g.seen.path, s.follow.pathOf[g.FileID]}
	for _, name := range s.follow.folders.of(g.Dir, s.follow.looks) {
		paths = append(paths, filepath.Join(g.Dir, name))
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || sysStat(info).Ino != g.Inode {
			continue
		}
		if f, err := openFile(path); err == nil {
			found := f.FileID == g.FileID && f.holds(g.proof())
			if f.close(); found {
				return &candidate{sighting: f.sighting}
			}
		}
	}
	return nil
}

// stable reports that the files are still those that were looked at.
func (s *survey) stable() bool {
	sameFiles := slices.EqualFunc(s.stamps, stampsOf(list(filepath.Dir(s.home)), s.home), stamp.sameFile)
	now, _ := openFile(s.path)
	defer now.close()
	switch was := s.headFile; {
	case s.disturbed || !sameFiles:
		return false
	case was == nil || now == nil:
		return was == now
	case was.size == 0 && now.size == 0 && was.modified != now.modified:
		return false
	default:
		return was.identity == now.identity && now.holds(s.headEnd) || s.head == nil
	}
}

func (c *candidate) problem() string {
	return "cannot read " + c.path + ": " + emit.PlainError(c.err)
}
