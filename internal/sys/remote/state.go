package remote

import "strings"

// A state is what the names in a job's folder say. far.sh describes them.
type state struct {
	// found says that the folder is there.
	found bool
	// alive says that the program, or the script that keeps it, is running.
	alive     bool
	unclaimed bool
	pid       int
	exited    bool
	code      int
	closed    bool
	whole     bool
}

func parseState(line string) state {
	var s state
	for name := range strings.FieldsSeq(line) {
		kind, rest, _ := strings.Cut(name, ".")
		digits, _, _ := strings.Cut(rest, ".")
		switch kind {
		case "output":
			s.found = true
		case "alive":
			s.alive = true
		case "unclaimed":
			s.unclaimed = true
		case "pid":
			s.pid = number(digits)
		case "exit":
			s.exited = true
			s.code = number(digits)
		case "closed":
			s.closed = true
		case "whole":
			s.whole = true
		}
	}
	return s
}

// over reports that the folder will not change again.
func (s state) over() bool { return !s.alive && !s.unclaimed }
