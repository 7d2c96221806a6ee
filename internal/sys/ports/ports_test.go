package ports

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"evt/internal/sys/proc"
)

// listeningChild starts a process, in a group of its own, that is the only one to have a port.
func listeningChild(t *testing.T, folder string) (pid, port int) {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	child := exec.Command("sleep", "600")
	child.Dir = folder
	child.ExtraFiles = []*os.File{socket}
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = child.Process.Kill()
		_ = child.Wait()
	})
	return child.Process.Pid, listener.Addr().(*net.TCPAddr).Port
}

func TestListenersOfAJob(t *testing.T) {
	before := time.Now()
	pid, port := listeningChild(t, "")
	after := time.Now()
	other, _ := listeningChild(t, "")
	job := proc.Identify(pid)
	listeners, known := OfJob(job)
	if !known || len(listeners) != 1 || listeners[0].Port != port || listeners[0].Pid != pid {
		t.Fatalf("want pid %d on port %d, got %v, %v", pid, port, listeners, known)
	}
	const grain = 20 * time.Millisecond
	if started := listeners[0].StartTime(); started.Before(before.Add(-grain)) || started.After(after.Add(grain)) {
		t.Errorf("it started between %v and %v, not at %v", before, after, started)
	}
	if !job.Includes(pid) || job.Includes(other) {
		t.Error("the job has the wrong processes")
	}
	if _, known := OfJob(proc.Identity{}); known {
		t.Error("nothing is known of a job that cannot be seen")
	}
}

func TestHolderOfAPort(t *testing.T) {
	pid, port := listeningChild(t, "/")
	holder, found := Holder(port)
	if !found || !strings.HasPrefix(holder.Describe(), fmt.Sprintf("pid %d (sleep 600) in /, started ", pid)) {
		t.Errorf("want pid %d, got %s", pid, holder.Describe())
	}
}

func TestPortsInLsof(t *testing.T) {
	if _, err := exec.LookPath("lsof"); err != nil {
		t.Skip("this needs lsof")
	}
	pid, port := listeningChild(t, "")
	// lsof fails if some process is hidden from it.
	output, _ := exec.Command("lsof", lsofListening...).Output()
	if got := portsInLsof(string(output))[pid]; !slices.Equal(got, []int{port}) {
		t.Errorf("want port %d, got %v from:\n%s", port, got, output)
	}
}
