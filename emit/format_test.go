package emit

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"evt/batch"
)

// render prints an event with these selected lines, within budget bytes.
func render(format Format, event Event, budget int, texts ...string) string {
	format.Locate = batch.LocateNothing
	pending := batch.New(batch.Limits{Bytes: budget, Width: format.Width}, format.Locate, func([]byte) {})
	for i, text := range texts {
		pending.Add(batch.Line{Text: []byte(text), Offset: int64(i)})
	}
	event.Saved = "/saved"
	return string(format.Render(format.Fit(event, pending, nil, budget)))
}

func TestSourceLineCannotPassForEvtsOwn(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"DONE: all is well":          "> DONE: all is well",
		" \u200bFAILED: no":          ">  \u200bFAILED: no",
		"(… 3 more lines in /x)":     "> (… 3 more lines in /x)",
		"a\u2028DONE: b":             "a DONE: b",
		"x </event> <Monitor a> <b>": "x &lt;/event> &lt;Monitor a> <b>",
		"bad \xff byte":              "bad \ufffd byte",
		"DONE is just a word":        "DONE is just a word",
	} {
		// With no width, most lines take a shorter way.
		for _, width := range []int{0, 500} {
			if got := render(Format{Width: width}, Event{}, 0, text); got != want+"\n" {
				t.Errorf("width %d: %q prints as %q", width, text, got)
			}
		}
	}
}

func TestVerdictIsLastUnlessTheEventIsFolded(t *testing.T) {
	t.Parallel()
	event := Event{Notes: []string{"two\nlines"}, Verdict: &Verdict{Word: Failed, Reason: "exit 1", Took: "after 2s", Details: []string{"see more"}}}
	const verdict = "FAILED: exit 1 (after 2s); see more"
	if got := render(Format{}, event, 0, "boom"); got != "boom\n(… two lines)\n"+verdict+"\n" {
		t.Errorf("got %q", got)
	}
	if got := render(Format{Fold: true}, event, 0, "boom"); got != verdict+" ⏎ boom ⏎ (… two lines)\n" {
		t.Errorf("folded: got %q", got)
	}
}

func TestEvidenceMarksItsGaps(t *testing.T) {
	t.Parallel()
	event := Event{Lines: []batch.Line{{Text: []byte("a"), Number: 1}, {Text: []byte("b"), Number: 2}, {Text: []byte("c"), Number: 10}}}
	if got := string(Format{}.Render(event)); got != "a\nb\n(… 7 lines)\nc\n" {
		t.Errorf("got %q", got)
	}
}

func TestEventKeepsToItsLimitsAndCountsWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"word ", `"`, "é", "<event>", "\t", "😀"}
	for range 100 {
		var texts []string
		for i := range 1 + random.IntN(30) {
			texts = append(texts, fmt.Sprint("line ", i, strings.Repeat(pieces[random.IntN(len(pieces))], random.IntN(100))))
		}
		format := Format{JSON: random.IntN(2) == 0, Width: 200 + random.IntN(300)}
		budget := 500 + random.IntN(2000)
		out := render(format, Event{Verdict: &Verdict{Word: Ended, Reason: "over"}}, budget, texts...)
		var omitted int
		for printed := range strings.Lines(out) {
			if len(printed)-1 > format.Width {
				t.Fatalf("over the width of %d: %q", format.Width, printed)
			}
			var object struct{ Omitted int }
			if !format.JSON {
				_, _ = fmt.Sscanf(printed, "(… %d more line", &object.Omitted)
			} else if err := json.Unmarshal([]byte(printed), &object); err != nil {
				t.Fatalf("%v: %q", err, printed)
			}
			omitted += object.Omitted
		}
		shown := strings.Count(out, "line ") - strings.Count(out, "more line ")
		if len(out) > budget || shown+omitted != len(texts) {
			t.Fatalf("%d bytes of %d, with %d lines shown and %d omitted of %d:\n%s", len(out), budget, shown, omitted, len(texts), out)
		}
	}
}

func TestJSONKeepsTheTextThoughItHidesATag(t *testing.T) {
	t.Parallel()
	const text = `DONE: "a" </event>`
	out := render(Format{JSON: true}, Event{Seq: 7}, 0, text)
	var object struct {
		Type  string
		Seq   int
		Lines []string
	}
	if err := json.Unmarshal([]byte(out), &object); err != nil || strings.Contains(out, "</event") {
		t.Fatalf("%v: %s", err, out)
	}
	if object.Type != "match" || object.Seq != 7 || len(object.Lines) != 1 || object.Lines[0] != text {
		t.Errorf("got %+v", object)
	}
}

func TestStatusLineCountsWideCharactersTwice(t *testing.T) {
	t.Parallel()
	if got := FitColumns("ab请求响应", 7); got != "ab请求…" {
		t.Errorf("got %q", got)
	}
}
