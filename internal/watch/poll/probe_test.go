package poll

import (
	"errors"
	"flag"
	"os"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/keeper"
	"evt/internal/text/line"
)

var probes = flag.Int("probes", 60, "how many probes the leak test runs")

func TestMain(m *testing.M) {
	if keeper.IsKeeper(os.Args) {
		keeper.Main(os.Args)
		return
	}
	os.Exit(m.Run())
}

type usage struct {
	descriptors, goroutines int
	heap                    uint64
}

func measure(t *testing.T) usage {
	t.Helper()
	// Counted before the collector runs, which would close forgotten files.
	descriptors, err := os.ReadDir("/dev/fd")
	if err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return usage{len(descriptors), runtime.NumGoroutine(), stats.HeapAlloc}
}

func TestProbesLeakNothing(t *testing.T) {
	var before, after usage
	command := &Command{Argv: []string{"sh", "-c", "echo out; echo err >&2; sleep 600 &"}, Timeout: time.Minute}
	ignore := func(line.Text) {}
	for count := 1; count <= *probes; count++ {
		if end := command.Run(t.Context(), ignore, ignore); end.Problem != "" || end.Status.Code != 0 {
			t.Fatalf("probe %d: %+v", count, end)
		}
		switch count {
		case 5:
			before = measure(t)
		case *probes:
			after = measure(t)
		}
	}
	t.Logf("after 5 probes %+v, after %d %+v", before, *probes, after)
	if after.descriptors > before.descriptors || after.goroutines > before.goroutines+1 || after.heap > before.heap+256<<10 {
		t.Error("something leaks")
	}
	if pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); !errors.Is(err, unix.ECHILD) {
		t.Errorf("a child is left: %d, %v", pid, err)
	}
}
