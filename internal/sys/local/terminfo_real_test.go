//go:build realtools

package local

import (
	"fmt"
	"strings"
	"testing"

	"evt/internal/sys/proc"
)

func TestEveryCapabilitySucceedsAndPrintsNothing(t *testing.T) {
	var script strings.Builder
	for name, c := range capabilities() {
		if c.value == takesNone || strings.HasPrefix(c.value, "%") {
			arguments := strings.Repeat(" 1", strings.Count(c.value, "%p"))
			fmt.Fprintf(&script, "tput %s%s || echo %[1]s failed\n", name, arguments)
		}
	}
	script.WriteString("clear || echo clear failed; echo $TERM $(tput cols) $(tput colors)")
	if output, _ := runOnTerminal(t, script.String()); output != "dumb 250 -1\n" {
		t.Errorf("got %q", output)
	}
}

func TestTheEntryNeedsNoFolder(t *testing.T) {
	j := startCommand(t, proc.Native(), Command{Argv: []string{"sh", "-c", "tput setaf 1 && echo ok"}, Terminal: true})
	if output := j.finish(); output != "ok\n" {
		t.Errorf("got %q", output)
	}
}
