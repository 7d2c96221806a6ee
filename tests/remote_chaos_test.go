//go:build realtools

package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"
)

// chaosLines is how many lines the job prints.
const chaosLines = 6000

// chaosJob prints its lines in bursts, with a NaN in the middle if $1 is set, and exits with $2.
const chaosJob = `echo started >>starts
for burst in $(seq 0 29); do
  seq $((burst * 200 + 1)) $((burst * 200 + 200))
  if [ $burst = 15 ] && [ -n "$1" ]; then echo loss=nan; fi
  sleep .05
done
exit $2`

func TestRemoteJobUnderCutsFreezesAndKills(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newSSHD(newBox(t), farShells[seed%3])
			r := rand.New(rand.NewPCG(seed, 24))
			nan := []string{"", "nan"}[r.IntN(2)]
			code := []string{"0", "0", "3"}[r.IntN(3)]
			s.write("far/job", chaosJob)

			// Each try is disturbed while it starts. Most leave a job, and the others must leave none.
			for started := false; !started; {
				started = s.startDisturbed(r, "sh", "job", nan, code)
			}
			var watches []*running
			for range 8 {
				watches = append(watches, s.start("wait", "far"))
				time.Sleep(time.Duration(r.IntN(400)) * time.Millisecond)
				s.disturbLink(r)
			}
			for _, watch := range watches {
				wantNothingWrong(watch.wait(), nan == "" && code == "0")
			}
			s.wantWholeStory(nan, code)
		})
	}
}

// disturbLink cuts or freezes the link for a moment, or kills the keeper.
func (s *sshd) disturbLink(r *rand.Rand) {
	moment := time.Duration(r.IntN(200)) * time.Millisecond
	switch r.IntN(4) {
	case 0:
		s.down()
		time.Sleep(moment)
		s.up()
	case 1:
		s.freeze()
		time.Sleep(moment)
		s.thaw()
	case 2:
		s.endKeepers(syscall.SIGKILL)
	case 3:
		// What the dead keeper has asked for arrives late.
		s.freeze()
		time.Sleep(moment)
		s.endKeepers(syscall.SIGKILL)
		s.thaw()
	}
}

// startDisturbed reports whether the job has started.
func (s *sshd) startDisturbed(r *rand.Rand, command ...string) bool {
	s.Helper()
	run := s.start(append([]string{"run", "-d", "--on", "gpu1", "--name", "far", "--failed-if", "loss == nan", "--"}, command...)...)
	// The login takes most of a start, and what matters comes after the folder is made.
	if folders := len(s.farFolders()); r.IntN(4) > 0 {
		s.until("the far folder", func() bool { return len(s.farFolders()) > folders || !run.alive() })
	}
	time.Sleep(time.Duration(r.IntN(15_000)) * time.Microsecond)
	s.disturbLink(r)
	answer := run.wait()
	if strings.HasPrefix(answer.stdout, "STARTED") {
		return true
	}
	answer.is("UNKNOWN", 3)
	if strings.Contains(answer.stdout, "evt wait far") {
		found := s.run("wait", "far", "--match", "^1$", "--once")
		if !strings.Contains(found.stdout, "never started") {
			return true
		}
	}
	s.awaitNothingLeft()
	if starts := s.read("far/starts"); starts != "" {
		s.Fatalf("the job ran unrecorded, after:\n%s", answer.stdout)
	}
	return false
}

func wantNothingWrong(r result, succeeds bool) {
	r.b.Helper()
	switch {
	case strings.Contains(r.stdout, "UNKNOWN: its keeper on this machine is gone"):
		r.is("UNKNOWN", 3)
	case succeeds:
		r.is("DONE", 0)
	default:
		r.is("FAILED", 1)
	}
}

func (s *sshd) wantWholeStory(nan, code string) {
	s.Helper()
	// A failed line is a verdict before the end, so this may take two waits.
	s.until("the result", func() bool { return !strings.Contains(s.run("wait", "far").stdout, "the job goes on") })
	want := numbered("%d", 1, chaosLines)
	switch end := s.run("wait", "far"); {
	case nan != "":
		end.is("FAILED", 1).has("loss=nan", "exited with status "+code).lacks("more failed line")
		want = strings.Replace(want, "\n3200\n", "\n3200\nloss=nan\n", 1)
	case code != "0":
		end.is("FAILED", 1).has("exit " + code)
	default:
		end.is("DONE", 0)
	}
	// The tries that did not start have empty logs.
	if got := s.bash("cat evt-*/jobs-*/far-*/output.log").stdout; got != want {
		s.Errorf("the log has %d bytes, and should have %d", len(got), len(want))
	}
	s.awaitNothingLeft()
	if starts := s.read("far/starts"); starts != "started\n" {
		s.Errorf("got the starts %q", starts)
	}
}
