package jobs

import (
	"slices"
	"strings"
	"testing"
)

func TestWhichPortIsTaken(t *testing.T) {
	for _, c := range []struct {
		line, command string
		checked       []int
		want          int
	}{
		{line: "Error: listen EADDRINUSE: address already in use :::3000", checked: []int{9}, want: 3000},
		{line: "2027/01/02 10:15:30 listen tcp 127.0.0.1:8080: bind: address already in use", want: 8080},
		{line: "Error: Port 5173 is already in use", want: 5173},
		{line: "ERROR: [Errno 98] error while attempting to bind on address ('127.0.0.1', 8000): address already in use", want: 8000},
		{line: "Bind for 0.0.0.0:80 failed: port is already allocated", want: 80},
		{line: "Error: That port is already in use.", checked: []int{8000}, want: 8000},
		{line: "OSError: [Errno 98] Address already in use", command: "python3.12 -m http.server 8001", want: 8001},
	} {
		got := wantedPorts([]string{c.line}, c.checked, strings.Fields(c.command))
		if !mayTellOfPort([]byte(c.line)) || !portIsTaken().MatchString(c.line) || !slices.Equal(got, []int{c.want}) {
			t.Errorf("%q: got %v, want %d", c.line, got, c.want)
		}
	}
}
