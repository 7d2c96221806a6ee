package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// withOldRecords gives the box the records that a release of evt wrote.
func (b *box) withOldRecords(release string) {
	b.Helper()
	b.job("true", "--name", "seed").wait()
	b.awaitNothingLeft()
	b.must(os.CopyFS(filepath.Dir(b.record("seed")), os.DirFS(root+"/tests/testdata/job-"+release)))
}

// keepAsOldKeeper holds a record's locks, and returns what ends the job as the keeper of 0.2.0 does.
func (b *box) keepAsOldKeeper(name string) (end func(result string)) {
	b.Helper()
	status := b.recordFile(name, "status.json")
	var locks []*os.File
	for _, lock := range []string{"running.lock", "keeper.lock"} {
		file := b.open(filepath.Join(filepath.Dir(status), lock))
		b.must(unix.Flock(int(file.Fd()), unix.LOCK_EX))
		locks = append(locks, file)
	}
	return func(result string) {
		file, err := os.OpenFile(status, os.O_WRONLY, 0)
		b.must(err)
		b.put(file, strings.Replace(b.read(status), `"code":0`, `"ended":"2027-01-01T08:00:00Z",`+result, 1))
		b.must(file.Close())
		for _, lock := range locks {
			// A child that is between fork and exec shares the descriptor, so closing it is not enough.
			b.must(unix.Flock(int(lock.Fd()), unix.LOCK_UN))
		}
	}
}

func TestEndedRecordsOfFormat1OpenWhole(t *testing.T) {
	b := newBox(t)
	b.withOldRecords("0.2.0")
	for name, state := range map[string]string{"train": "failed", "nan": "failed", "halted": "stopped"} {
		if row := b.listed(name); row.State != state {
			t.Errorf("got %+v", row)
		}
	}
	b.run("wait", "train").is("FAILED", 1).has("exit 7", "WARN two\n", "KeyError: 'lr'", "2 in all like: WARN one 2")
	b.run("wait", "halted").is("FAILED", 1).has("working\n", "stopped")
	b.job("echo loss=0.5; echo loss=nan; echo bye", "--name", "nan").wait().refused("nobody was told", "FAILED")

	// The verdict is stored now, and outlasts the log.
	b.must(os.Remove(b.recordFile("nan", "output.log")))
	b.run("wait", "nan-f831ec").is("FAILED", 1).has("loss=nan\n", "status 0")
}

func TestRecordsOfARunningKeeperOfFormat1OpenWhole(t *testing.T) {
	b := newBox(t)
	b.withOldRecords("0.2.0")
	endLive := b.keepAsOldKeeper("live")
	endWeb := b.keepAsOldKeeper("web")
	b.awaitState("live", "running")
	b.job("true", "--name", "live").wait().refused("is running")

	// It is judged only once it has exited.
	b.append(b.recordFile("live", "output.log"), "FATAL: lost\n")
	b.run("wait", "live", "-t", "0.3").is("EXPIRED", 124)
	wait := b.start("wait", "live")
	endLive(`"code":0,"size":19`)
	wait.wait().is("FAILED", 1).has("FATAL: lost\n", "status 0")

	// That it is ready has been reported.
	b.awaitState("web", "ready")
	b.run("wait", "web", "-t", "1.5").is("EXPIRED", 124)
	endWeb(`"code":0,"size":6`)
	b.run("wait", "web").is("DONE", 0)
}

func TestReadingAnOldRecordRunsNothing(t *testing.T) {
	b := newBox(t)
	b.withOldRecords("0.2.0")
	record := b.record("live")
	b.write(record, strings.Replace(b.read(record), `"rules":{`, `"in_sandbox":true,"rules":{"ready":["touch `+b.path("ran")+`"],`, 1))
	end := b.keepAsOldKeeper("live")
	for range 2 {
		b.run("jobs")
		b.run("wait", "live", "-t", "0.2")
		b.run("check", "live").is("UNKNOWN", 3)
		end(`"code":0,"size":7`)
	}
	if _, err := os.Stat(b.path("ran")); err == nil {
		t.Error("the recorded command ran")
	}
}

func TestRecordsOfFormat2GetTheirRoles(t *testing.T) {
	b := newBox(t)
	b.withOldRecords("0.3.0")
	for _, name := range []string{"api", "types", "e2e"} {
		b.keepAsOldKeeper(name)
	}
	for name, want := range map[string]string{
		"unit": "task failed", "nosign": "server unknown", "api": "server ready", "types": "watcher ready", "e2e": "task running",
	} {
		if row := b.listed(name); row.Role+" "+row.State != want {
			t.Errorf("got %+v, want %s", row, want)
		}
	}
	b.run("wait", "unit").is("FAILED", 1).has("KeyError: lr\n", "exit 7")
	b.run("wait", "nosign").is("UNKNOWN", 3)
	b.run("wait", "nosign", "--done", "built").is("DONE", 0)
	b.run("wait", "-t", "0.3").is("EXPIRED", 124).has("evt wait e2e")
	b.run("wait", "types").is("DONE", 0).has("build 1 passed")
}

func TestARecordsQuotedNumberStillOpens(t *testing.T) {
	b := newBox(t)
	b.withOldRecords("0.3.0")
	record := b.record("nosign")
	b.write(record, strings.Replace(b.read(record), `"rules":{`, `"rules":{"failed_if":["loss > \"1.5\""],`, 1))
	b.run("wait", "nosign").is("UNKNOWN", 3).has("without a --done line")
	b.run("wait", "nosign", "--failed-if", `loss > "1.5"`).refused("leave out the quotes")
}
