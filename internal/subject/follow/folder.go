package follow

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// clockSlack allows for file times that are coarse, or from a server's clock.
const clockSlack = 2 * time.Second

const separators = ".-_"

// A listing is the names in a folder, in order.
type listing struct {
	names    []string
	modified int64
	// trusted says that any change since would show in modified.
	trusted bool
	// look is the last one that made sure of it.
	look int
}

func list(dir string) (names []string) {
	if folder, err := os.Open(dir); err == nil {
		names, _ = folder.Readdirnames(0)
		_ = folder.Close()
	}
	slices.Sort(names)
	return names
}

// listings lets the files of one folder share the listing of it.
type listings map[string]*listing

func (l listings) of(dir string, look int) []string {
	known := l[dir]
	if known != nil && known.look == look {
		return known.names
	}
	var modified int64
	if info, err := os.Stat(dir); err == nil {
		modified = info.ModTime().UnixNano()
	}
	if known == nil || !known.trusted || known.modified != modified {
		known = &listing{modified: modified, trusted: settled(modified), names: list(dir)}
	}
	known.look, l[dir] = look, known
	return known.names
}

func stem(base string) string { return cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), base) }

// related returns the names that may be those of base's copies: app.log.bak and app-1.log for app.log.
func related(names []string, base string) (found []string) {
	prefix := stem(base)
	first, _ := slices.BinarySearch(names, prefix)
	for _, name := range names[first:] {
		if !strings.HasPrefix(name, prefix) {
			break
		}
		if rest, ok := strings.CutPrefix(name, base); ok && rest != "" && strings.ContainsAny(rest[:1], separators+"~") || shapeOf(name, base) != "" {
			found = append(found, name)
		}
	}
	return found
}

// shapeOf returns what the names of one series of rotations share, or "" if
// name is not base with a number or a date added.
func shapeOf(name, base string) string {
	name = strings.TrimSuffix(name, gzipSuffix)
	added, ok := strings.CutPrefix(name, base)
	place := "after"
	if ext := filepath.Ext(base); !ok && strings.HasSuffix(name, ext) {
		place = "inside"
		added, ok = strings.CutPrefix(strings.TrimSuffix(name, ext), stem(base))
	}
	if !ok || len(added) < 2 || !strings.Contains(separators, added[:1]) || strings.Trim(added, separators+":0123456789TZ") != "" {
		return ""
	}
	// A count has few digits, and a date many.
	if counts(added) {
		return place + added[:1]
	}
	return place + strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return '#'
		}
		return r
	}, added)
}

func counts(added string) bool {
	return len(added) <= len(".999") && strings.Trim(added[1:], "0123456789") == ""
}

// olderFirst orders rotations. Of files written in the same instant, app.log.2
// is older than app.log.1, but an earlier date is older than a later one.
func olderFirst(a, b *candidate) int {
	first, second := strings.TrimSuffix(a.path, gzipSuffix), strings.TrimSuffix(b.path, gzipSuffix)
	byName := cmp.Or(cmp.Compare(len(first), len(second)), cmp.Compare(first, second))
	if a.shape == "after." || a.shape == "inside." {
		byName = -byName
	}
	return cmp.Or(cmp.Compare(a.modified, b.modified), cmp.Compare(a.shape, b.shape), byName)
}

// A stamp is a sibling as a listing shows it.
type stamp struct {
	name           string
	inode          uint64
	size, modified int64
}

// filesOf counts the siblings whose names have a shape.
func (n *followed) filesOf(shape string, stamps []stamp) (count int) {
	for _, sibling := range stamps {
		if shapeOf(sibling.name, filepath.Base(n.home)) == shape {
			count++
		}
	}
	return count
}

// sameFile reports that only a file's text can have changed.
func (a stamp) sameFile(b stamp) bool { return a.name == b.name && a.inode == b.inode }

// stampsOf returns the regular files among the names that are related to home. One that
// has gone since the listing has inode 0: the listing may lack the name that it has now.
func stampsOf(names []string, home string) (stamps []stamp) {
	for _, name := range related(names, filepath.Base(home)) {
		if info, err := os.Stat(filepath.Join(filepath.Dir(home), name)); err != nil {
			stamps = append(stamps, stamp{name: name})
		} else if info.Mode().IsRegular() {
			stamps = append(stamps, stamp{name, sysStat(info).Ino, info.Size(), info.ModTime().UnixNano()})
		}
	}
	return stamps
}
