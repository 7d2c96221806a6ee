//go:build realtools

package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// trainer saves on TERM, for which it needs its workers and its output. The checkpoint counts the TERMs.
const trainer = `
import multiprocessing, os, signal, sys, time

def work(link):
    while True:
        link.send(link.recv() * 2)

terms = 0

def on_term(*_):
    global terms
    terms += 1

if __name__ == "__main__":
    multiprocessing.set_start_method(os.environ.get("START", "fork"))
    links = []
    for _ in range(3):
        ours, theirs = multiprocessing.Pipe()
        multiprocessing.Process(target=work, args=(theirs,), daemon=True).start()
        theirs.close()
        ours.send(0)
        ours.recv()
        links.append(ours)
    signal.signal(signal.SIGTERM, on_term)
    open("training", "w").write("yes")
    while not terms:
        time.sleep(0.02)
    time.sleep(float(os.environ.get("SAVE", "0.3")))
    print("saving")
    with open("checkpoint", "w") as checkpoint:
        for link in links:
            link.send(21)
            print(link.recv(), file=checkpoint)
        print("terms", terms, file=checkpoint)
    print("saved")
`

const wholeCheckpoint = "42\n42\n42\nterms 1\n"

// stopInOrder stops a job with a grace that outlasts the test's patience, so it cannot have waited that out.
func (b *box) stopInOrder(name string) {
	b.Helper()
	b.run("stop", "--grace", "1h", name).is("DONE", 0).has(name + " is stopped").lacks("KILL")
	b.awaitOnlyKeeperLeft()
}

// awaitOnlyKeeperLeft fails at once if one of a job's processes is there. The keeper may still be exiting.
func (b *box) awaitOnlyKeeperLeft() {
	b.Helper()
	for _, pid := range b.leftovers() {
		if words := b.read(fmt.Sprintf("/proc/%d/cmdline", pid)); words != "" && !strings.HasPrefix(words, "evt-keeper") {
			b.Errorf("%q is left", words)
		}
	}
	b.awaitNothingLeft()
}

func TestStopLetsARealTrainerSave(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"alone":           "python3 train.py",
		"spawned workers": "env START=spawn python3 train.py",
		"npm":             "npm run train",
		"npx":             "npx --offline -c 'python3 train.py'",
		"make":            "make train",
		"piped to tee":    "bash -c 'python3 train.py 2>&1 | tee log'",
		"script with tee": "./train.sh",
		"make and script": "make script",
		"a 12 s save":     "env SAVE=12 python3 train.py",
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.need("python3")
			b.need("npm")
			b.need("make")
			b.env = append(b.env, "npm_config_update_notifier=false")
			b.write("train.py", trainer)
			b.write("package.json", `{"scripts": {"train": "python3 train.py"}}`)
			b.write("Makefile", "train:\n\tpython3 train.py\nscript:\n\t./train.sh\n")
			b.program("train.sh", `exec bash -c 'exec > >(tee log) 2>&1; python3 train.py; echo evaluating'`)
			b.rename("bin/train.sh", "train.sh")
			b.bash("evt run -d --name train --log out -- "+command).is("STARTED", 0)
			b.awaitFile("training", "yes")

			b.stopInOrder("train")
			if got := b.read("checkpoint"); got != wholeCheckpoint {
				t.Errorf("the checkpoint is %q, and the output:\n%s", got, b.read("out"))
			}
			if out := b.read("out"); !strings.Contains(out, "saved\n") || strings.Contains(out, "evaluating") {
				t.Errorf("the output is:\n%s", out)
			}
			if log := b.read("log"); strings.Contains(name, "tee") && log != "saving\nsaved\n" {
				t.Errorf("tee's log is %q", log)
			}
			b.run("wait", "train").is("FAILED", 1).has("stopped")
		})
	}
}

func TestKillLetsARealTrainerSave(t *testing.T) {
	b := newBox(t)
	b.need("python3")
	b.write("train.py", trainer)
	const script = `(until [ -e training ]; do sleep 0.02; done; echo loss=nan) & python3 train.py`
	b.job(script, "--name", "train", "--failed-if", "loss == nan", "--kill").wait().is("FAILED", 1).lacks("KILL")
	if got := b.read("checkpoint"); got != wholeCheckpoint {
		t.Errorf("the checkpoint is %q", got)
	}
	b.awaitOnlyKeeperLeft()
}

func TestStopEndsGoRun(t *testing.T) {
	b := newBox(t)
	b.write("main.go", `package main

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	terms := make(chan os.Signal, 2)
	signal.Notify(terms, syscall.SIGTERM)
	println("serving")
	<-terms
	time.Sleep(300 * time.Millisecond)
	if len(terms) == 0 {
		os.WriteFile("closed", []byte("cleanly"), 0o600)
	}
}
`)
	b.run("run", "--name", "api", "--done", "serving", "--", "go", "run", "main.go").is("DONE", 0)
	b.stopInOrder("api")
	if b.read("closed") != "cleanly" {
		t.Error("the server did not get exactly one TERM")
	}
}

func TestStopEndsUvicornsReloader(t *testing.T) {
	b := newBox(t)
	port := b.freePort()
	b.write("app.py", `
async def app(scope, receive, send):
    if scope["type"] == "lifespan":
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        open("closed", "w").write("cleanly")
        await send({"type": "lifespan.shutdown.complete"})
`)
	b.run("run", "--name", "web", "--done", "startup complete", "--", b.need("uvicorn"), "app:app", "--reload", "--port", port).is("DONE", 0)
	b.stopInOrder("web")
	if b.read("closed") != "cleanly" {
		t.Error("the application was not shut down")
	}
}

func TestStopSaysThatKillWasNeeded(t *testing.T) {
	b := newBox(t)
	b.job(`trap "" TERM; echo $$ >pid; exec sleep 600`, "-d", "--name", "deaf").wait().is("STARTED", 0)
	deaf := b.processesIn("pid", 1)
	b.run("stop", "--grace", "0.1", "deaf").is("DONE", 0).has("KILL")
	b.mustBeGone(deaf...)
	b.run("wait", "deaf").is("FAILED", 1).has("KILL")
}

func TestStopAdmitsAProcessThatItMayNotSignal(t *testing.T) {
	b := newBox(t)
	b.needRoot("running a job's child as another user")
	setpriv := b.need("setpriv")
	b.must(os.Chmod(b.dir, 0o755))
	// Without that capability, root cannot signal another user's process.
	script := setpriv + ` --reuid 65534 sh -c 'echo switched; until [ -e go ]; do sleep 0.1; done; echo last words' & wait`
	b.launch(b.command(setpriv, "--bounding-set", "-kill", evt, "run", "--name", "s", "--done", "switched", "--log", "out", "--", "sh", "-c", script)).wait().is("DONE", 0)
	b.run("stop", "--grace", "0", "s").is("UNKNOWN", 3).has("cannot stop s", "still there after KILL")

	// The survivor still has its output, and its end is seen.
	b.write("go", "")
	b.awaitFile("out", "last words")
	b.awaitNothingLeft()
	b.run("stop", "s").is("DONE", 0)
}
