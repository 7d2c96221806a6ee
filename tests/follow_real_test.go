//go:build realtools

package tests

import (
	"fmt"
	"strings"
	"testing"
)

// TestRealLogrotate rotates a log while evt watches, while it is stopped, and between watches.
func TestRealLogrotate(t *testing.T) {
	t.Parallel()
	for _, method := range parts("create", "copytruncate") {
		for _, options := range parts("", "compress", "compress delaycompress", "dateext", "dateext compress", "dateext compress delaycompress") {
			for _, start := range parts("empty", "old", "rotated", "rotated, by pattern") {
				t.Run(fmt.Sprintf("%s %s, %s", method, options, start), func(t *testing.T) {
					tryLogrotate(newBox(t), strings.Fields(method+" "+options), start)
				})
			}
		}
	}
}

func tryLogrotate(b *box, directives []string, start string) {
	logrotate := b.need("logrotate")
	written, rotations := 0, 0
	write := func() {
		b.append("app.log", numbered("line %d", written+1, written+100))
		written += 100
	}
	rotate := func() {
		// Each rotation has a day of its own.
		rotations++
		b.write("rotate.conf", fmt.Sprintf("%s {\nrotate 5\ndateformat -%%Y%%m%02d\n%s\n}\n", b.path("app.log"), rotations, strings.Join(directives, "\n")))
		if got := b.launch(b.command(logrotate, "--force", "--state", "rotate.state", "rotate.conf")).wait(); got.exit != 0 {
			b.Fatal(got.stderr)
		}
	}
	writeAndRotate := func(times int) {
		for range times {
			write()
			rotate()
		}
	}
	if strings.HasPrefix(start, "rotated") {
		writeAndRotate(2)
	}
	b.append("app.log", map[bool]string{false: "old\n"}[start == "empty"])
	argument, label := "app.log", ""
	if strings.HasSuffix(start, "by pattern") {
		argument, label = "app.log*", "app.log: "
	}
	shown := written
	check := func(r *running) {
		r.await(fmt.Sprintf("line %d\n", written))
		r.stop().shows(numbered(label+"line %d", shown+1, written)).lacks("missed")
		shown = written
	}

	r := b.follow(argument, "--no-limits")
	writeAndRotate(1)
	r.await(fmt.Sprintf("line %d\n", written))
	r.frozen(func() { writeAndRotate(2) })
	check(r)

	writeAndRotate(2)
	r = b.follow(argument, "--no-limits")
	writeAndRotate(1)
	check(r)

	// One rotation is empty, and the oldest are deleted.
	rotate()
	writeAndRotate(2)
	write()
	check(b.follow(argument, "--no-limits"))

	writeAndRotate(3)
	b.append("app.log", "finished\n")
	b.follow(argument, "--no-limits", "-e", "line", "--done", "finished", "--failed", "FATAL").wait().is("DONE", 0).
		shows(numbered(label+"line %d", shown+1, written) + label + "finished\n")
}

func TestFaultInjectionWithLogrotate(t *testing.T) {
	injectFaults(t, *firstSeed+*trials, 4**trials, true)
}
