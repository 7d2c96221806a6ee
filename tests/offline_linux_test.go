//go:build realtools

package tests

import (
	"runtime"
	"syscall"
)

// goOffline moves the test to a network of its own that has only loopback. That holds
// for the listeners and processes that its goroutine starts, whose thread ends with it.
func (b *box) goOffline() {
	b.Helper()
	b.needRoot("a network namespace")
	ip := b.need("ip")
	runtime.LockOSThread()
	b.must(syscall.Unshare(syscall.CLONE_NEWNET))
	b.must(b.command(ip, "link", "set", "lo", "up").Run())
	// Name lookups fail with no address but 127.0.0.1.
	b.must(b.command(ip, "address", "add", "127.0.0.2/8", "dev", "lo").Run())
}
