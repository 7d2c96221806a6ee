package state

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"time"

	"evt/internal/text/kind"
)

// position1 has the keys of a position that only version 1 had. It listed every file beside a log.
type position1 struct {
	// Modified is the time of the file at the path. 0.1.0 stored no times.
	Modified   int64
	Open, Past []mark1
}

type mark1 struct {
	Mark
	// Start hashed the first Seen bytes, if more were seen than read. Head hashed up to 256 that were read.
	Start kind.Kind
	// MayGrow is a copy that could as well be a renamed file.
	MayGrow bool `json:"may_grow"`
	// Own is a rotation that was read, and Twin a copy that a truncation may follow.
	Own, Twin bool
}

func (m mark1) upgrade() Mark {
	if read := min(m.Offset, 256); m.Seen > read {
		m.Head = m.Start
	} else {
		m.Seen = read
	}
	if m.MayGrow && m.Held == 0 {
		m.Copy = false
	}
	return m.Mark
}

// upgradeStateFrom1 turns the lists of files beside each log into one time, and marks for its rotations.
func upgradeStateFrom1(text []byte) ([]byte, error) {
	var document envelope
	var old struct {
		Progress struct {
			Follow struct {
				Positions        []position1
				OldDoneFile      *Stamp  `json:"old_done_file"`
				MoreOldDoneFiles []Stamp `json:"more_old_done_files"`
			}
		}
	}
	if err := cmp.Or(json.Unmarshal(text, &document), json.Unmarshal(text, &old)); err != nil {
		return nil, err
	}
	follow := old.Progress.Follow
	if follow.OldDoneFile != nil {
		document.Progress.Follow.OldDoneFiles = append([]Stamp{*follow.OldDoneFile}, follow.MoreOldDoneFiles...)
	}
	for i, position := range follow.Positions {
		position.upgrade(&document.Progress.Follow.Positions[i], document.Progress.ActiveAt)
	}
	document.Version = 2
	return encode(document), nil
}

func (old position1) upgrade(p *Position, activeAt time.Time) {
	for i, m := range old.Open {
		p.Open[i] = m.upgrade()
	}
	p.Known = cmp.Or(old.Modified, activeAt.UnixNano()) - 1
	var rotations []Mark
	firstTwin := int64(math.MaxInt64)
	for _, m := range old.Past {
		if m.Twin {
			firstTwin = min(firstTwin, m.Modified)
			continue
		}
		p.Known = max(p.Known, m.Modified)
		if m.Own {
			m.Finished = true
			rotations = append(rotations, m.upgrade())
		}
	}
	p.Known = min(p.Known, firstTwin-1)
	slices.SortStableFunc(rotations, func(a, b Mark) int { return cmp.Compare(a.Modified, b.Modified) })
	if len(p.Open) == 0 && len(rotations) > 0 {
		p.Vacant = true
	}
	p.Open = append(rotations, p.Open...)
}
