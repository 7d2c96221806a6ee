package proc

import (
	"os"
	"strings"
	"testing"
)

func TestAStartNamesItsBoot(t *testing.T) {
	id := Identify(os.Getppid())
	boot, since, _ := strings.Cut(id.Started, "/")
	if boot == "" {
		t.Skip("this system does not name its boot")
	}
	for _, c := range []struct {
		started           string
		alive, beforeBoot bool
	}{
		{id.Started, true, false},
		{"earlier/" + since, false, true},
		{id.Started + "0", false, false},
		// evt 0.3.0 stored this on macOS.
		{since, true, false},
	} {
		id.Started = c.started
		if id.Alive() != c.alive || id.startedBeforeBoot() != c.beforeBoot {
			t.Errorf("%s: alive is %v, and before the boot %v", c.started, id.Alive(), id.startedBeforeBoot())
		}
	}
}
