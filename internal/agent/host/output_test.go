package host

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestOutputThatTheModelHasNotSeen(t *testing.T) {
	const file = "<output-file>/tmp/a.output</output-file>"
	long := strings.Repeat("line\n", 9000) + "Exit Code: 5 is only text"
	gemini := func(text string) string {
		response, _ := json.Marshal(map[string]string{"llmContent": "Output: " + text + "\nProcess Group PGID: 9"})
		return string(response)
	}
	for i, c := range []struct {
		host, prompt, response string
		want                   *Output
	}{
		{"claude", "<task-notification>" + file + "<status>failed</status><summary>Background command", "", &Output{File: "/tmp/a.output", Failed: true}},
		{"claude", "<task-notification>" + file + "<status>killed</status><summary>Background command", "", &Output{File: "/tmp/a.output"}},
		{"claude", "<task-notification>" + file + "<summary>Monitor ended", "", nil},
		{"claude", "What is " + file + "<summary>Background command?", "", nil},
		{"gemini", "", gemini(long + "\nExit Code: 2"), &Output{Text: long, Failed: true, EndShown: true}},
		{"gemini", "", gemini(long), &Output{Text: long, EndShown: true}},
		{"gemini", "", gemini(strings.Repeat("é", 30000) + "\nExit Code: 2"), nil},
		{"opencode", "", `{"exit":2,"outputPath":"/tmp/b"}`, &Output{File: "/tmp/b", Failed: true, EndShown: true, UntoldExit: 2}},
		{"opencode", "", `{"exit":null,"outputPath":"/tmp/b"}`, &Output{File: "/tmp/b", EndShown: true}},
		{"opencode", "Go.", "", nil},
	} {
		h, _ := Find(c.host)
		got := h.Hook.Unseen(c.prompt, json.RawMessage(c.response))
		if (got == nil) != (c.want == nil) || got != nil && *got != *c.want {
			t.Errorf("case %d: got %+.40v", i, got)
		}
	}
}
