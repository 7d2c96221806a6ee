package local

import (
	"testing"

	"evt/internal/sys/proc"
)

// daemon leaves the job's group and loses its parent.
const daemon = `(setsid sh -c 'echo $$ >pid; exec sleep 60' &); echo ready; exec sleep 60`

func TestASubreaperFindsADaemon(t *testing.T) {
	j := startScript(t, proc.Native(), daemon)
	j.awaitText("ready")
	id := j.processIn("pid")
	j.stopCleanly()
	if id.Alive() {
		t.Error("the daemon is left")
	}
}

func TestWithNoSubreaperADaemonThatCannotBeFoundIsAdmitted(t *testing.T) {
	j := startScript(t, macOS, daemon)
	j.awaitText("ready")
	id := j.processIn("pid")
	if result := j.Stop(patiently, nil); result.Err == nil || !id.Alive() {
		t.Errorf("got %+v", result)
	}
}

func TestWithNoSubreaperAChildInAnotherGroupIsRemembered(t *testing.T) {
	j := startScript(t, macOS, `setsid sh -c 'echo $$ >pid; exec sleep 60' & exec sleep 60`)
	id := j.processIn("pid")
	j.stopCleanly()
	if id.Alive() {
		t.Error("the child is left")
	}
}

func TestANamedJobIsNoPartOfTheJobThatStartedIt(t *testing.T) {
	const keeper = `exec -a ` + proc.KeeperName + ` bash -c 'sleep 60 & echo $! >pid; wait' ` + proc.NamedKeeperArg
	j := startCommand(t, proc.Native(), Command{Argv: []string{"bash", "-c", `(setsid bash -c "$0" &); echo ready; exec sleep 60`, keeper}})
	j.awaitText("ready")
	inner := j.processIn("pid")
	if count := j.Activity().Count; count != 1 {
		t.Errorf("the outer job has %d processes", count)
	}
	j.stopCleanly()
	if !inner.Alive() {
		t.Error("the inner job was stopped")
	}
}
