//go:build realtools

package tests

import (
	"fmt"
	"testing"
)

func TestRealLogrotate(t *testing.T) {
	for _, mode := range []string{"create", "copytruncate"} {
		t.Run(mode, func(t *testing.T) {
			b := newBox(t)
			logrotate := b.need("logrotate")
			b.write("app.log", "")
			b.write("rotate.conf", fmt.Sprintf("%s {\n rotate 3\n %s\n}\n", b.path("app.log"), mode))
			r := b.follow("app.log", "--no-limits")
			round := 0
			writeAndRotate := func() {
				b.append("app.log", numbered("line %d", round*100+1, round*100+100))
				round++
				if got := b.launch(b.command(logrotate, "--force", "--state", "rotate.state", "rotate.conf")).wait(); got.exit != 0 {
					t.Fatal(got.stderr)
				}
			}
			writeAndRotate()
			r.await("line 100\n")
			r.frozen(func() { writeAndRotate(); writeAndRotate() })
			r.await("line 300\n")
			r.stop().shows(numbered("line %d", 1, 300))
			writeAndRotate()
			writeAndRotate()
			r = b.follow("app.log", "--no-limits")
			writeAndRotate()
			r.await("line 600\n")
			r.stop().shows(numbered("line %d", 301, 600))
		})
	}
}

func TestFaultInjectionWithLogrotate(t *testing.T) {
	injectFaults(t, *firstSeed+*trials, 4**trials, true)
}
