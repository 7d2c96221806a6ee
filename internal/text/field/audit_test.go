package field

import (
	"bytes"
	"strings"
	"testing"
	"time"
)

var start = time.Unix(1e9, 0)

// audit shows lines to a new Audit, as a scanner would. Those with "noise" are excluded.
func audit(t *testing.T, expression string, lines ...string) *Audit {
	t.Helper()
	condition, err := Parse(expression, false)
	if err != nil {
		t.Fatal(err)
	}
	a := NewAudit(condition)
	for _, text := range lines {
		a.Observe([]byte(text+"\n"), isNoise, start)
		if a.Fits(condition, []byte(text)) != condition.Fits([]byte(text)) {
			t.Errorf("%s on %s: the audit changes the answer", expression, text)
		}
	}
	return a
}

func isNoise(text []byte) bool { return bytes.Contains(text, []byte("noise")) }

func TestAValueThatCannotBeComparedGetsOneNote(t *testing.T) {
	for _, c := range []struct{ expression, line, note string }{
		{"loss > 10", "loss=high", `loss > 10 cannot compare the value "high": it is not a number`},
		{"loss == nan", "loss=NaN32", "not a number"},
		{"loss == nan", `{"loss":null}`, "not a number"},
		{"loss > 10", `{"loss":[0.3]}`, "not a number"},
		{"loss > 10", "loss=tensor([0.3, nan])", "not a number"},
		{"took > 500", "took=1.2s", "give the condition a unit"},
		{"took > 500ms", "took=1200", "it has no unit"},
		{"n > 1 and type == metric", "type=metric n=many", "not a number"},
		{"n > 1 and type == metric", "type=label n=many", ""},
		{"n > 1 or type == metric", "type=metric n=many", ""},
		{"exit_code == 0", `{"exit_code":null}`, ""},
		{"loss > 10", `{"loss":1,"config":{"loss":"mse"}}`, ""},
		{"loss > 10", "the loss is fine", ""},
		{"level == error", "level=30", ""},
	} {
		notes := audit(t, c.expression, c.line, c.line).Notes(start)
		if c.note == "" && len(notes) > 0 || c.note != "" && (len(notes) != 1 || !strings.Contains(notes[0], c.note)) {
			t.Errorf("%s on %s: got %q, want %q", c.expression, c.line, notes, c.note)
		}
	}
}

func TestAFieldThatNeverComesIsNamed(t *testing.T) {
	for _, c := range []struct {
		expression, line, missing string
		noteAfter                 time.Duration
	}{
		{"los == nan", "loss=nan", "the field los never appeared, but loss did", patience},
		{"lsos == nan", "step 1: loss 0.3", "the field lsos never appeared, but loss did", patience},
		{"loss > 1", "train/loss: 2", "the field loss never appeared, but train/loss did", patience},
		{"val_acc > 1", "{'eval_accuracy': 2}", "the field val_acc never appeared, but eval_accuracy did", patience},
		{"status > 1", `{"http":{"status":2}}`, "the field status never appeared, but http.status did", patience},
		{"level == error", `{"Level":"error"}`, "the field level never appeared, but Level did", patience},
		{"val_loss > 1", "loss=2", "the field val_loss never appeared, but loss did", longPatience},
		{"code > 1", "mode=2 /o?codes=3", "the field code never appeared", 0},
		{"a > 1 or b > 1", "noise a=2", "the fields a, b never appeared", 0},
		{"code > 1", `{"code":null,"codes":1}`, "the field code never had a value", 0},
		{"level == error", "levels=2 level=info", "", 0},
	} {
		a := audit(t, c.expression, c.line)
		if got := strings.Join(a.Missing(), "; "); got != c.missing {
			t.Errorf("%s on %s: got %q, want %q", c.expression, c.line, got, c.missing)
		}
		at, due := a.Due()
		if due != (c.noteAfter > 0) || due && at.Sub(start) != c.noteAfter {
			t.Errorf("%s on %s: a note is due (%v) after %v", c.expression, c.line, due, at.Sub(start))
		}
		if due && (len(a.Notes(at.Add(-1))) != 0 || len(a.Notes(at)) != 1 || len(a.Notes(at.Add(time.Hour))) != 0) {
			t.Errorf("%s on %s: want one note, on time", c.expression, c.line)
		}
	}
}

func TestAFieldThatComesLateIsNoNews(t *testing.T) {
	a := audit(t, "loss > 10", "loss_scale=2", "loss=1")
	if notes := append(a.Notes(start.Add(time.Hour)), a.Missing()...); len(notes) > 0 {
		t.Errorf("got %q", notes)
	}
}

// Each of these would take minutes if a line were read again for each name in it.
func TestLongLinesOfOneNameAreReadOnce(t *testing.T) {
	for _, text := range []string{
		"/o?" + strings.Repeat("n=1&", 1<<18),
		`msg="` + strings.Repeat("n=1 ", 1<<18),
		strings.Repeat("an=", 1<<18),
		strings.Repeat(`n "`, 1<<18),
		"n=1" + strings.Repeat(",1", 1<<18),
	} {
		if a := audit(t, "n > 5", text); len(a.Notes(start)) > 1 {
			t.Errorf("%.20s… has several notes", text)
		}
	}
}

func TestDocumentsOfSeveralLinesAreJoined(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  \"a\": [\n 1 ]\n}\n": `{"a": [1 ]}`,
		"{\"a\": 1}\n":             "",
		"{\"a\": 1}\n{\"a\": 2}\n": "",
		"{\n  \"a\": 1,\n":         "",
		"a=1\nb=2\n":               "",
	} {
		var d Document
		var passed []byte
		for block := range bytes.Lines([]byte(text)) {
			if !d.Hold(block) {
				passed = append(passed, bytes.Join(append(d.Release(), block), nil)...)
			}
		}
		if got := string(d.OneLine()); got != want {
			t.Errorf("%q: got %q", text, got)
		}
		if passed = append(passed, bytes.Join(d.Release(), nil)...); string(passed) != text {
			t.Errorf("%q: the lines came out as %q", text, passed)
		}
	}
}
