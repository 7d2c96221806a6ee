//go:build realtools

package tests

import (
	"strings"
	"testing"
	"time"
)

// handledCrash prints a real traceback, and goes on.
const handledCrash = `
import socket, sys, time, traceback
try:
    import optional_speedups
except ImportError:
    traceback.print_exc()
`

// The cases share one test because each waits on a real timer.
func TestAJobThatOutlivesACrash(t *testing.T) {
	b := newBox(t)
	b.need("python3")
	b.write("hangs.py", `
import multiprocessing
def load(queue):
    raise ValueError("bad shard")
if __name__ == "__main__":
    queue = multiprocessing.Queue()
    multiprocessing.Process(target=load, args=(queue,)).start()
    queue.get()
`)
	b.write("dead.py", handledCrash+"time.sleep(600)\n")
	b.write("loads.py", handledCrash+`
end = time.time() + 18
while time.time() < end:
    sum(range(100000))
    time.sleep(0.002)
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
time.sleep(600)
`)
	b.write("sleeps.py", handledCrash+`
import os
while not os.path.exists("go"):
    time.sleep(0.5)
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
time.sleep(600)
`)
	began := time.Now()
	hangs := b.start("run", "--name", "hangs", "--", "python3", "hangs.py")
	dead := b.start("run", "--port", b.freePort(), "-t", "2m", "--", "python3", "dead.py")
	port := b.freePort()
	loads := b.start("run", "--port", port, "--kill", "--", "python3", "loads.py", port)
	port = b.freePort()
	b.run("run", "-d", "--name", "sleeps", "--port", port, "--kill", "--", "python3", "sleeps.py", port).is("STARTED", 0)

	// A timeout does not turn the rule off.
	dead.wait().is("STALLED", 4).has("optional_speedups")
	// A server that uses the CPU is still loading.
	loads.wait().is("DONE", 0)
	// One that does not may be waiting for its database, so --kill spares it.
	b.awaitState("sleeps", "stalled")
	b.write("go", "")
	b.awaitState("sleeps", "done")

	hangs.await("bad shard")
	if waited := time.Since(began); waited < time.Minute {
		t.Errorf("the note came after %v", waited)
	}
	if got := hangs.stop(); strings.Count(got.stdout, "ends in a crash") != 1 {
		t.Errorf("want one note, got:\n%s", got.stdout)
	}
	b.run("stop", "hangs").is("DONE", 0).has("hangs is stopped")
}

func TestAProgramThatBuffersIsNotKilled(t *testing.T) {
	b := newBox(t)
	b.write("slow.c", `#include <stdio.h>
#include <unistd.h>
int main(void) {
	while (access("go", F_OK) != 0) {
		puts("ok");
		usleep(100000);
	}
}
`)
	b.run("run", "--", b.need("cc"), "-o", "slow", "slow.c").is("DONE", 0)
	b.run("run", "--name", "c", "--no-pty", "--stall", "1", "--kill", "--", "./slow").is("STALLED", 4).has("buffer")
	b.write("go", "")
	b.awaitState("c", "done")
}
