package tail

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"evt/internal/text/spell"
)

const separators = ".-_"

func stem(base string) string { return cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), base) }

// IsCompressed reports the name of a file that is no text. Of these, only a gzipped rotation is read.
func IsCompressed(path string) bool {
	return slices.Contains([]string{".gz", ".xz", ".zst", ".bz2", ".lz4", ".zip"}, filepath.Ext(path))
}

// uncompressed returns app.log.1 for app.log.1.gz.
func uncompressed(name string) string {
	if IsCompressed(name) {
		return strings.TrimSuffix(name, filepath.Ext(name))
	}
	return name
}

// relatedNames picks from sorted names those that a copy of base may have, such as
// app.log.bak and app-1.log for app.log.
func relatedNames(names []string, base string) (related []string) {
	prefix := stem(base)
	first, _ := slices.BinarySearch(names, prefix)
	for _, name := range names[first:] {
		if !strings.HasPrefix(name, prefix) {
			break
		}
		suffix, extends := strings.CutPrefix(name, base)
		if extends && strings.IndexAny(suffix, separators+"~") == 0 || seriesOf(name, base) != "" {
			related = append(related, name)
		}
	}
	return related
}

// seriesOf returns what the names of one series of rotations share: app.log.N for
// app.log.2.gz, and app-####-##-##.log for app-2026-01-31.log. It returns "" if name
// is not base with a count or a date added.
func seriesOf(name, base string) string {
	name = uncompressed(name)
	before, after := base, ""
	if !strings.HasPrefix(name, base) {
		before, after = stem(base), filepath.Ext(base)
	}
	added, hasBefore := strings.CutPrefix(name, before)
	added, hasAfter := strings.CutSuffix(added, after)
	if !hasBefore || !hasAfter || len(added) < 2 || strings.IndexAny(added, separators) != 0 {
		return ""
	}
	if len(added) <= len(".999") && strings.Trim(added[1:], "0123456789") == "" {
		return before + added[:1] + "N" + after
	}
	if strings.Trim(added, separators+":0123456789TZ") != "" {
		return ""
	}
	return before + strings.Map(maskDigit, added) + after
}

func maskDigit(r rune) rune {
	if '0' <= r && r <= '9' {
		return '#'
	}
	return r
}

// olderFirst orders siblings by series, and those of one series by name. app.log.2 is
// older than app.log.1, but an earlier date is older than a later one.
func olderFirst(a, b *sibling) int {
	first, second := uncompressed(a.path), uncompressed(b.path)
	byName := cmp.Or(cmp.Compare(len(first), len(second)), cmp.Compare(first, second))
	if strings.HasSuffix(a.series, ".N") || strings.HasSuffix(stem(a.series), ".N") {
		byName = -byName
	}
	return cmp.Or(cmp.Compare(a.series, b.series), byName)
}

// follows reports a later member of another sibling's series. other may be nil.
func (sib *sibling) follows(other *sibling) bool {
	return other != nil && sib.series != "" && sib.series == other.series && olderFirst(other, sib) < 0
}

// names lists siblings for a note.
func names(siblings []*sibling) string {
	const shown = 5
	var list []string
	for _, sib := range siblings[:min(len(siblings), shown)] {
		list = append(list, filepath.Base(sib.path))
	}
	if len(siblings) > shown {
		list = append(list, spell.Count(len(siblings)-shown, "other file"))
	}
	return strings.Join(list, ", ")
}
