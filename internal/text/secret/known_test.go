package secret

import (
	"slices"
	"testing"
)

func TestAFinderFindsEachSecretOnceHoweverOutputIsCut(t *testing.T) {
	const output = "a Long-secret-2 b Secret-1 c Secret-1\n"
	for size := 1; size <= len(output); size++ {
		f := &Finder{unseen: []string{"Long-secret-2", "Secret-1", "Absent-3"}}
		var spans []Span
		for at := 0; at < len(output); at += size {
			spans = append(spans, f.Find([]byte(output[at:min(at+size, len(output))]), int64(at))...)
		}
		if !slices.Equal(spans, []Span{{2, 13}, {18, 8}}) {
			t.Errorf("in pieces of %d: got %v", size, spans)
		}
	}
}
