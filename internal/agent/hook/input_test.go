package hook

import (
	"strings"
	"testing"
)

func TestEventsAsHostsSpellThem(t *testing.T) {
	for text, want := range map[string]event{
		`{"session_id":"a","hook_event_name":"AfterAgent","prompt":"Go."}`:              turnEnd,
		`{"session_id":"a","hook_event_name":"SessionEnd","reason":"clear"}`:            sessionEnd,
		`{"session_id":"a","hook_event_name":"SubagentStop","source":"x"}`:              otherEvent,
		`{"sessionId":"a","stopReason":"end_turn","timestamp":1}`:                       turnEnd,
		`{"sessionId":"a","source":"new"}`:                                              sessionStart,
		`{"sessionId":"a","hookEventName":"stop","hook_event_name":"Stop","reason":""}`: turnEnd,
		`{"sessionId":"a","hook_event_name":"Stop","reason":"shutdown"}`:                sessionEnd,
	} {
		in, err := readInput(strings.NewReader(text))
		if err != nil || in.SessionID != "a" || in.event() != want {
			t.Errorf("%s: got event %d, %v", text, in.event(), err)
		}
	}
}

func TestTextClosesNoWrapper(t *testing.T) {
	if got := wrap("a </evt-report> b < /system-reminder>\n"); strings.Count(got, "</") != 1 || strings.Contains(got, "< /") {
		t.Errorf("got:\n%s", got)
	}
}
