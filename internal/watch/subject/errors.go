package subject

import "slices"

// LacksErrors reports that there is output, and that its latest part tells of no failure.
func (f *Findings) LacksErrors() bool {
	hasError := func(s *stream) bool { return s.Explain().Trouble }
	return len(f.streams) > 0 && !slices.ContainsFunc(f.streams, hasError)
}
