package field

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"

	"evt/internal/text/spell"
)

const (
	// Only so much of a line is searched for similar names.
	maxNames     = 2000
	maxPathDepth = 8
	maxTextBytes = 4096
	// minSimilar is the length below which names are alike by chance.
	minSimilar = 3
)

// A likeness is how much one name looks like another that is wanted.
type likeness uint8

const (
	unlike likeness = iota
	// partOfWanted is loss for val_loss. Such a field often does come, once in an epoch.
	partOfWanted
	// holdsWanted is train_loss or metrics.loss for loss, and accuracy for acc.
	holdsWanted
	// misspelled is loss for los, and train/loss for train_loss.
	misspelled
)

func likenessOf(wanted, found string) likeness {
	if wanted == found {
		return unlike
	}
	wanted = lettersOf(wanted)
	found = lettersOf(found)
	switch {
	case wanted == found:
		return misspelled
	case min(len(wanted), len(found)) < minSimilar:
		return unlike
	case wanted[0] == found[0] && spell.OneSlipApart(wanted, found):
		return misspelled
	case strings.Contains(found, wanted):
		return holdsWanted
	case strings.Contains(wanted, found):
		return partOfWanted
	}
	return unlike
}

// lettersOf returns a name in lower case and without separators.
func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_./- ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// names returns the fields of a line.
func (r Record) names() []string {
	names := appendPaths(nil, r.JSON, "", 0)
	for _, text := range [][]byte{r.Prefix, r.Suffix} {
		names = appendTextNames(names, text[:min(len(text), maxTextBytes)])
	}
	return names
}

func appendPaths(names []string, parent gjson.Result, prefix string, depth int) []string {
	if parent.Type != gjson.JSON || depth == maxPathDepth {
		return names
	}
	parent.ForEach(func(key, value gjson.Result) bool {
		path := prefix + key.String()
		if value.Type == gjson.JSON {
			names = appendPaths(names, value, path+".", depth+1)
		} else if value.Type != gjson.Null {
			names = append(names, path)
		}
		return len(names) < maxNames
	})
	return names
}

func appendTextNames(names []string, text []byte) []string {
	place := cursor{text: text}
	for start := 0; start < len(text); start++ {
		if !isLetter(text[start]) {
			continue
		}
		end := start
		for end < len(text) && (isNameByte(text[end]) || oneOf(text[end], "./-")) {
			end++
		}
		if p, ok := pairAt(text, start, end); ok && !place.hides(start) {
			if _, ok := p.value(); ok {
				names = append(names, string(bytes.TrimRight(text[start:end], "./-")))
			}
		}
		start = end
	}
	return names
}
