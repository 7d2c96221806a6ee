package state

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"time"
)

// position1 has the keys of a position that only version 1 had. It listed every file beside a log.
type position1 struct {
	// Modified is the time of the file at the path. 0.1.0 stored no times.
	Modified int64
	Open     []struct {
		// MayGrow is a copy that could as well be a renamed file.
		MayGrow bool `json:"may_grow"`
	}
	Past []struct {
		Mark
		// Own is a rotation that was read, and Twin a copy that a truncation may follow.
		Own, Twin bool
	}
}

// upgradeStateFrom1 turns the lists of files beside each log into one time, and marks for its rotations.
func upgradeStateFrom1(text []byte) ([]byte, error) {
	var document envelope
	var old struct {
		Progress struct {
			Follow struct{ Positions []position1 }
		}
	}
	if err := cmp.Or(json.Unmarshal(text, &document), json.Unmarshal(text, &old)); err != nil {
		return nil, err
	}
	for i, position := range old.Progress.Follow.Positions {
		position.upgrade(&document.Progress.Follow.Positions[i], document.Progress.ActiveAt)
	}
	document.Version = 2
	return encode(document), nil
}

func (old position1) upgrade(p *Position, activeAt time.Time) {
	for i, m := range old.Open {
		if m.MayGrow && p.Open[i].Held == 0 {
			p.Open[i].Copy = false
		}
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
			rotations = append(rotations, m.Mark)
		}
	}
	p.Known = min(p.Known, firstTwin-1)
	slices.SortStableFunc(rotations, func(a, b Mark) int { return cmp.Compare(a.Modified, b.Modified) })
	if len(p.Open) == 0 && len(rotations) > 0 {
		p.Vacant = true
	}
	p.Open = append(rotations, p.Open...)
}
