//go:build realtools

package tests

import (
	"os"
	"slices"
	"strings"
	"testing"
)

const (
	workFolder = "it's my work"
	workerLog  = "far/" + workFolder + "/a.log"
)

// followWorker follows a worker as docs/recipes.md says.
func (s *sshd) followWorker(flags ...string) (watch, worker *running) {
	s.Helper()
	worker = s.worker()
	s.write(workerLog, numbered("step %d", 1, 50))
	return s.followFar("gpu1", append([]string{"--cwd", "~/" + workFolder, "a.log", "--pid", worker.pid()}, flags...)...), worker
}

func TestFarFollowLosesAndRepeatsNoLineAcrossCutLinks(t *testing.T) {
	for _, shell := range []string{"dash", "busybox"} {
		t.Run(shell, func(t *testing.T) {
			const rounds, lines = 4, 30_000
			s := newSSHD(newBox(t), shell)
			watch, _ := s.followWorker("--match", "^line", "--done", "finished", "--failed", "FATAL", "--no-limits")
			text := numbered("line %d", 1, rounds*lines)
			// The pieces end in the middle of lines, and the link is cut while they are read.
			for piece := range slices.Chunk([]byte(text), len(text)/rounds+1) {
				shown := len(watch.stdout.String())
				s.append(workerLog, string(piece))
				s.until("some lines", func() bool { return len(watch.stdout.String()) > shown })
				s.outage()
				s.up()
			}
			s.append(workerLog, "finished\n")
			if got := watch.wait().is("DONE", 0).lines(); got != text+"finished\n" {
				t.Errorf("got %d bytes, want %d", len(got), len(text+"finished\n"))
			}
			if folders := s.farFolders(); len(folders) > 0 {
				t.Errorf("left behind: %v", folders)
			}
			s.until("the end of all but the worker", func() bool { return len(s.leftovers()) == 1 })
		})
	}
}

func TestFarFollowTakesAHangingLinkForNoStall(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	watch, worker := s.followWorker("--stall", "3s", "--done-file", "a.done")
	s.freeze()
	s.run("follow", "--pid", watch.pid(), "-t", "5s").is("EXPIRED", 124)
	s.append(workerLog, "step 51\n")
	s.write("far/"+workFolder+"/a.done", "")
	worker.kill()
	s.thaw()
	watch.wait().is("DONE", 0)
}

func TestWorkerDiesDuringAnOutage(t *testing.T) {
	for _, shell := range farShells {
		t.Run(shell, func(t *testing.T) {
			s := newSSHD(newBox(t), shell)
			watch, worker := s.followWorker("--done", "finished")
			s.outage()
			s.append(workerLog, "RuntimeError: CUDA out of memory\n"+numbered("cleaning up %d", 1, 20))
			worker.kill()
			s.up()
			watch.wait().is("FAILED", 1).has("without success", "CUDA out of memory")
		})
	}
}

func TestWorkerInAContainer(t *testing.T) {
	c := newSSHD(newBox(t), "dash").newContainer("1m")
	// Nobody reaps the worker, so it stays a zombie.
	pid := c.bash(`cd far; echo >a.log; enter sh -c '(` + untilGo + `; echo Killed by the OOM killer) >>a.log 2>&1 & echo $!'`).stdout
	watch := c.followFar(c.link, "a.log", "--pid", strings.TrimSpace(pid), "--done", "finished")
	c.write("far/go", "")
	watch.wait().is("FAILED", 1).has("OOM killer")
}

func TestLastingOutageIsUnknown(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	watch, _ := s.followWorker("--grace", "1s")
	s.down()
	watch.wait().is("UNKNOWN", 3).has("exit status 255", "127.0.0.1")
}

func TestFarFileThatCannotBeReadIsUnknown(t *testing.T) {
	b := newBox(t)
	b.needRoot("another user")
	b.must(os.Chmod(b.dir, 0o755))
	b.write("private/a.log", "")
	b.write("b.log", "")
	b.must(os.Chmod(b.path("private"), 0o700))
	b.must(os.Chmod(b.path("b.log"), 0o600))
	for _, file := range []string{"private/a.log", "b.log"} {
		b.run("follow", "--on", b.need("setpriv")+" --reuid nobody", file).is("UNKNOWN", 3).has(file, "permission denied")
	}
}

func TestWorkerWhoseFirstThreadHasEndedIsRunning(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	worker := s.launch(s.command(s.need("python3"), "-c",
		"import ctypes, threading, time; threading.Thread(target=time.sleep, args=[600]).start(); ctypes.CDLL(None).pthread_exit(0)"))
	s.awaitFile("/proc/"+worker.pid()+"/status", "zombie")
	watch := s.followFar("gpu1", "--pid", worker.pid())
	worker.kill()
	watch.wait().is("UNKNOWN", 3).has("ended").lacks("not found")
}

func TestPollTellsTheProbesExitCodeFromSSHs(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	poll := []string{"poll", "--on", "gpu1", "--failed-exit", "255", "--every", "20ms", "--grace", "20ms", "--", "sh", "-c", "exit 255"}
	s.run(poll...).is("FAILED", 1).has("exit 255")
	s.down()
	s.run(poll...).is("UNKNOWN", 3).has("the link ended")
}

func TestPollOfAnEvtOnTheFarSide(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	s.must(os.Symlink(evt, s.path("far-bin/evt")))
	s.write("far/shard", "until [ -e go ]; do sleep .05; done; echo 'RuntimeError: CUDA out of memory'; seq 500; exit 7")
	s.bash(`ssh gpu1 'evt run -d --name shard -- sh shard' 2>&1`).has("STARTED")
	watch := s.shell(`evt poll --every 20ms --done-exit 0 --waiting-exit 124 --failed '^FAILED:' -- ssh gpu1 'evt wait shard -t 0.2'`)
	s.outage()
	s.write("far/go", "")
	s.up()
	watch.wait().is("FAILED", 1).has("CUDA out of memory", "exit 7")
}
