//go:build realtools

package tests

import (
	"testing"
)

func TestProgramThatBuffersIsNotStalled(t *testing.T) {
	try(t, map[string]trial{
		"perl": {`evt run --stall 2 -- perl -e 'for (1..12) { print "ok $_\n"; select undef, undef, undef, .25 }'`, "DONE", nil, nil},
	})
}
