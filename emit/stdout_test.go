package emit

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"
)

func TestReaderGoneFromAPipeOrASocket(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	if err := unix.Shutdown(pair[1], unix.SHUT_WR); err != nil {
		t.Fatal(err)
	}
	ends := map[*os.File]*os.File{writer: reader, os.NewFile(uintptr(pair[0]), "socket"): os.NewFile(uintptr(pair[1]), "peer")}
	for out, peer := range ends {
		gone := ReaderGone(out)
		select {
		case <-gone:
			t.Errorf("%s: the reader is still there", out.Name())
		case <-time.After(20 * time.Millisecond):
		}
		peer.Close()
		select {
		case <-gone:
			out.Close()
		case <-time.After(time.Minute):
			t.Errorf("%s: the reader has left", out.Name())
		}
	}
}

func TestHalfClosedSocketOnMacOSStillHasItsReader(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		closedAt := time.Now().Add(time.Minute)
		macOS := func(events int16, _ int) bool { return events == unix.POLLHUP || !time.Now().Before(closedAt) }
		if gone := awaitNoReader(macOS, true); !gone || !time.Now().Equal(closedAt) {
			t.Errorf("gone is %v, %v after the close", gone, time.Since(closedAt))
		}
	})
}
