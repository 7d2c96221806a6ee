//go:build realtools

package tests

import (
	"fmt"
	"os"
	"regexp"
	"testing"
)

const workFolder = "it's my work"

// awaitAnswer waits until a poll has stored an answer in the file "state".
func (s *sshd) awaitAnswer() {
	s.Helper()
	answered := regexp.MustCompile(`"answer":[1-9]`)
	s.until("an answer", func() bool { return answered.MatchString(s.read("state")) })
}

func (s *sshd) watchWorkers(flags ...string) (watch *running, workers []*running) {
	s.Helper()
	for i := range 4 {
		workers = append(workers, s.worker())
		s.write(fmt.Sprintf("far/%s/%d.pid", workFolder, i), workers[i].pid()+"\n")
		s.write(fmt.Sprintf("far/%s/%d.log", workFolder, i), numbered("step %d", 1, 50))
	}
	watch = s.script("watch-workers.sh", append([]string{"gpu1", "~/" + workFolder, "--every", "50ms", "--state", "state"}, flags...)...)
	s.awaitAnswer()
	return watch, workers
}

func TestWorkersFinishThroughAnOutageAndAHang(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	watch, workers := s.watchWorkers("--probe-timeout", "3s")
	finish := func(i int) {
		s.write(fmt.Sprintf("far/%s/%d.done", workFolder, i), "")
		workers[i].kill()
	}
	finish(0)
	s.freeze()
	s.awaitFile("state", "failing_since")
	finish(1)
	s.thaw()
	s.outage()
	finish(2)
	finish(3)
	if watch.stdout.String() != "" {
		t.Errorf("it spoke too soon: %s", &watch.stdout)
	}
	s.up()
	watch.wait().is("DONE", 0)
}

func TestWorkerDiesDuringAnOutage(t *testing.T) {
	for _, shell := range farShells {
		t.Run(shell, func(t *testing.T) {
			s := newSSHD(newBox(t), shell)
			watch, workers := s.watchWorkers()
			s.outage()
			s.append("far/"+workFolder+"/2.log", "RuntimeError: CUDA out of memory\n"+numbered("cleaning up %d", 1, 20))
			workers[2].kill()
			s.up()
			watch.wait().is("FAILED", 1).has("worker 2 dead\n", "CUDA out of memory")
		})
	}
}

func TestWorkersInAContainer(t *testing.T) {
	c := newSSHD(newBox(t), "dash").newContainer("1m")
	// Nobody reaps the worker, so it stays a zombie.
	c.bash(`cd far; enter sh -c '(echo Killed by the OOM killer >a.log & echo $! >a.pid)'`)
	c.script("watch-workers.sh", c.link, ".", "--every", "50ms").wait().is("FAILED", 1).has("worker a dead", "OOM killer")
}

func TestLastingOutageIsUnknown(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	watch, _ := s.watchWorkers("--grace", "1s")
	s.down()
	watch.wait().is("UNKNOWN", 3).has("exit status 255", "127.0.0.1")
}

func TestWrongFolderIsUnknown(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	s.script("watch-workers.sh", "gpu1", ".", "--every", "20ms", "--grace", "20ms").wait().is("UNKNOWN", 3).has("*.pid")
	s.script("watch-workers.sh", "gpu1", "wrok").wait().is("UNKNOWN", 3).has("no such folder", "wrok")
}

func TestWorkerWhoseFirstThreadHasEndedIsRunning(t *testing.T) {
	s := newSSHD(newBox(t), "dash")
	worker := s.launch(s.command(s.need("python3"), "-c",
		"import ctypes, threading, time; threading.Thread(target=time.sleep, args=[600]).start(); ctypes.CDLL(None).pthread_exit(0)"))
	s.awaitFile("/proc/"+worker.pid()+"/status", "zombie")
	s.write("far/a.pid", worker.pid())
	watch := s.script("watch-workers.sh", "gpu1", ".", "--every", "20ms", "--state", "state")
	s.awaitAnswer()
	watch.stop()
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
