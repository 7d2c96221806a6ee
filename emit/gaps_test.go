package emit

import (
	"testing"

	"evt/batch"
)

func TestGapMarkerNeverReplacesOneShortLine(t *testing.T) {
	t.Parallel()
	event := Event{Lines: []batch.Line{
		{Text: []byte("one"), Number: 1},
		{Text: []byte("three"), Number: 3, Above: new("FAILED: two")},
		{Text: []byte("five"), Number: 5},
		{Text: []byte("eight"), Number: 8, Above: new("seven")},
		{Text: []byte("ten")},
		{Text: []byte("eleven"), Number: 11, Above: new("ten")},
	}}
	const want = "one\n> FAILED: two\nthree\n(… 1 line)\nfive\n(… 2 lines)\neight\nten\n(… 1 line)\neleven\n"
	if got := string(Format{}.Render(event)); got != want {
		t.Errorf("got:\n%s", got)
	}
}
