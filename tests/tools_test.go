//go:build realtools

package tests

import (
	"os"
	"os/exec"
)

// need returns a program's path. .ci/tools installs what the tests need.
func (b *box) need(program string) string {
	b.Helper()
	for _, name := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	b.Fatalf("%s is missing; .ci/run installs it", program)
	return ""
}

func (b *box) needRoot(reason string) {
	b.Helper()
	if os.Getuid() != 0 {
		b.Fatalf("%s takes root", reason)
	}
}
