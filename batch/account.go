package batch

import "slices"

// An Account is what a log holds, when its evidence comes in blocks, one for each cause. The closing
// note is worded from it once it is known which blocks fit, so it is true of an event of any size.
// Job records store it.
type Account struct {
	// Blocks describes the first of the log's distinct Causes. If not all fit, only the Leading ones are shown.
	Blocks  []Block `json:"blocks"`
	Causes  int     `json:"causes"`
	Leading int     `json:"leading"`
	// Lines counts the log's lines, and Vouches says that all were searched, and that no block hides a cause.
	Lines   int  `json:"lines"`
	Vouches bool `json:"vouches,omitempty"`
	// Counted is the runner's count of failures, if it is of one whole run and Blocks stand for just so many.
	Counted int `json:"counted,omitempty"`
	// Failed is evt's own count of failed tests, for a runner that prints none.
	Failed int `json:"failed,omitempty"`
	// Command shows all the causes, if the log is not that of the verdict's job.
	Command string `json:"-"`
}

// A Block is the lines that show one cause.
type Block struct {
	Lines int `json:"lines"`
	// Name is that of its test, or else its place. OfTest says that the runner counts it.
	Name   string `json:"name,omitempty"`
	OfTest bool   `json:"of_test,omitempty"`
}

// Missing returns the blocks of a source's Account that lines do not have whole, and counts
// them together with the causes that have no block.
func (a *Account) Missing(lines []Line, source string) (blocks []Block, count int) {
	have := map[int]int{}
	for _, l := range lines {
		if l.Source == source {
			have[l.Block]++
		}
	}
	for i, block := range a.Blocks {
		if have[i+1] != block.Lines {
			blocks = append(blocks, block)
		}
	}
	return blocks, len(blocks) + a.Causes - len(a.Blocks)
}

// withoutLesserBlocks drops the blocks that are not leading, for each Account of which chosen lacks a cause.
func withoutLesserBlocks(candidates, chosen []Line) []Line {
	leading := map[string]int{}
	for _, l := range candidates {
		if l.Account == nil {
			continue
		}
		if _, missing := l.Account.Missing(chosen, l.Source); missing > 0 {
			leading[l.Source] = l.Account.Leading
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(l Line) bool {
		most, limited := leading[l.Source]
		return limited && l.Block > most && !l.Selected()
	})
}

// units returns the candidates that are shown together: the lines of a block, and each other line by
// itself. So are those of the first block, since a part of it is better than nothing.
func units(candidates []Line) (all [][]Line) {
	type key struct {
		source string
		block  int
	}
	index := map[key]int{}
	for _, l := range candidates {
		at, begun := index[key{l.Source, l.Block}]
		switch {
		case l.Block <= 1 || l.Selected():
			all = append(all, []Line{l})
		case begun:
			all[at] = append(all[at], l)
		default:
			index[key{l.Source, l.Block}] = len(all)
			all = append(all, []Line{l})
		}
	}
	return all
}
