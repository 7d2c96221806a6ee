package batch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"evt/internal/text/spell"
)

type plainMeasure struct{}

func (plainMeasure) Line(l Line) int { return len(l.Text) + 1 }

func (m plainMeasure) Event(lines []Line) (size int) {
	for _, l := range lines {
		size += m.Line(l)
	}
	return size
}

func noMatch([]byte) (from, to int) { return 0, 0 }

func TestOrderOfClaim(t *testing.T) {
	texts := []string{"first 1", "common 1", "common 2", "twice 1", "deciding", "common 3", "twice 2", "once", "common 4", "last"}
	for limit, want := range map[int]string{
		1: "deciding",
		2: "first 1,deciding",
		3: "first 1,deciding,last",
		4: "first 1,deciding,once,last",
		5: "first 1,twice 1,deciding,once,last",
		6: "first 1,common 1,twice 1,deciding,once,last",
		7: "first 1,common 1,common 2,twice 1,deciding,once,last",
	} {
		b := New(Limits{Lines: limit}, noMatch, nil)
		for i, text := range texts {
			b.Add(Line{Text: []byte(text), Offset: int64(i), Deciding: text == "deciding"})
		}
		var got []string
		for _, l := range b.Choose(nil, 0, plainMeasure{}) {
			got = append(got, string(l.Text))
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%d lines: got %q, want %q", limit, got, want)
		}
	}
}

func TestEveryLineIsSavedAndLittleIsKept(t *testing.T) {
	for _, limits := range []Limits{{50, 2800, 500}, {Width: 100}} {
		var saved, want []byte
		b := New(limits, noMatch, func(text []byte) { saved = append(saved, text...) })
		random := rand.New(rand.NewPCG(1, 1))
		for i := 0; i < 20000 && !b.Full(); i++ {
			text := fmt.Appendf(nil, "%c%c%c", 'g'+random.IntN(20), 'g'+random.IntN(20), 'g'+random.IntN(20))
			if i%1000 == 7 {
				text = slices.Repeat(text, 100_000)
			}
			b.Add(Line{Text: text, Source: "a.log", Offset: int64(i)})
			want = fmt.Appendf(want, "a.log: %s\n", text)
		}
		if len(b.samples) > 2*maxSamples || len(b.families) > 2*maxSamples || len(b.unsaved) > fullBytes {
			t.Errorf("%+v: %d samples and %d bytes are kept", limits, len(b.samples), len(b.unsaved))
		}
		b.Save()
		if string(saved) != string(want) {
			t.Errorf("%+v: saved %d bytes of %d", limits, len(saved), len(want))
		}
	}
}

func TestKeptLineIsNeverBorrowed(t *testing.T) {
	want := strings.Repeat("x", 2*spillBytes)
	for _, limits := range []Limits{{}, {Width: len(want)}, {Lines: 1, Width: len(want)}} {
		b := New(limits, noMatch, func([]byte) {})
		text := []byte(want)
		b.Add(Line{Text: text})
		clear(text)
		if got := b.Choose(nil, 0, plainMeasure{}); string(got[0].Text) != want {
			t.Errorf("%+v: the line changed with the buffer it came in", limits)
		}
	}
}

func TestClipKeepsTheMatchAndWholeCharacters(t *testing.T) {
	for before := range 30 {
		for after := range 30 {
			text := strings.Repeat("é", before) + "HIT" + strings.Repeat("😀", after)
			got := string(Clip([]byte(text), 2*before, 2*before+3, 20))
			if len(got) > 20 || !utf8.ValidString(got) || !strings.Contains(got, "HIT") || got != text && !strings.Contains(got, spell.Ellipsis) {
				t.Fatalf("%q became %q", text, got)
			}
		}
	}
}
