package hostmodel

import (
	"strings"
	"testing"
	"time"
)

// A model that never objects would make the tests that use it worthless.
func TestHostsCutDropAndStop(t *testing.T) {
	var flood []Write
	for i := range 200 {
		flood = append(flood, Write{time.Duration(i) * 300 * time.Millisecond, "x\n"})
	}
	for _, host := range Hosts {
		if o := host.Deliver([]Write{{0, strings.Repeat("x", 501) + "\n"}}); o.Cut != 1 {
			t.Errorf("%s: a long line gave %+v", host.Name, o)
		}
		if o := host.Deliver([]Write{{0, strings.Repeat("line\n", 400)}, {time.Millisecond, strings.Repeat("line\n", 400)}}); o.Cut != 1 || len(o.Events) != 1 {
			t.Errorf("%s: a large batch gave %d cuts", host.Name, o.Cut)
		}
		if o := host.Deliver(flood); o.Dropped == 0 || !o.Stopped {
			t.Errorf("%s: a flood gave %d drops", host.Name, o.Dropped)
		}
	}
}
