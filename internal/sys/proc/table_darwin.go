package proc

import (
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Native returns what this machine lets evt do.
func Native() System {
	return System{ListsAll: true, ListsGroup: true, Terminals: true, TerminalDiscards: true}
}

// Values of p_stat.
const (
	stoppedState = 4
	zombieState  = 5
)

// Self returns the path of evt.
func Self() (string, error) { return os.Executable() }

// FirstProgram is never ok on macOS, whose sandboxes let processes live.
func FirstProgram() (name string, ok bool) { return "", false }

// machineID is the hardware's id, since a laptop's name changes with its network.
func machineID() string {
	var id [16]byte
	wait := unix.Timespec{Sec: 1}
	_, _, _ = syscall.Syscall(syscall.SYS_GETHOSTUUID, uintptr(unsafe.Pointer(&id)), uintptr(unsafe.Pointer(&wait)), 0)
	return string(id[:])
}

// bootID does not come from kern.boottime, which moves when the clock is set.
var bootID = sync.OnceValue(func() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
})

// Rename is not needed on macOS, whose ps shows a command's first word.
func Rename(string) {}

func namespace() string { return "" }

func isThread(int) bool { return false }

func fromKernel(info *unix.KinfoProc) Member {
	return Member{
		Pid:     int(info.Proc.P_pid),
		Parent:  int(info.Eproc.Ppid),
		Group:   int(info.Eproc.Pgid),
		Started: fmt.Sprintf("%s/%d.%06d", bootID(), info.Proc.P_starttime.Sec, info.Proc.P_starttime.Usec),
		Name:    unix.ByteSliceToString(info.Proc.P_comm[:]),
		Zombie:  info.Proc.P_stat == zombieState,
		Stopped: info.Proc.P_stat == stoppedState,
		Ignored: uint64(info.Proc.P_sigignore),
		Caught:  uint64(info.Proc.P_sigcatch),
	}
}

func lookUp(pid int) (Member, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Member{}, false
	}
	return fromKernel(info), true
}

func listProcesses(name string, args ...int) ([]Member, error) {
	infos, err := unix.SysctlKinfoProcSlice(name, args...)
	var all []Member
	for i := range infos {
		all = append(all, fromKernel(&infos[i]))
	}
	return all, err
}

// allProcesses is refused in Codex's sandbox, which allows groupProcesses.
func allProcesses() ([]Member, error) { return listProcesses("kern.proc.all") }

func groupProcesses(group int) ([]Member, error) { return listProcesses("kern.proc.pgrp", group) }

func programName(pid int) string {
	m, _ := lookUp(pid)
	return m.Name
}

// resourceUsage is the kernel's rusage_info_v1. Its times count ticks of hw.tbfrequency.
type resourceUsage struct {
	_                      [16]byte
	user, system           uint64
	_                      [8]uint64
	childUser, childSystem uint64
	_                      [4]uint64
}

// cpuTime includes the children that the process has reaped. It does what proc_pid_rusage does in C.
func cpuTime(m Member) (time.Duration, bool) {
	const (
		callPidRusage = 9
		version       = 1
	)
	var usage resourceUsage
	_, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, callPidRusage, uintptr(m.Pid), version, 0, uintptr(unsafe.Pointer(&usage)), 0)
	frequency, err := unix.SysctlUint64("hw.tbfrequency")
	if errno != 0 || err != nil || frequency == 0 {
		return 0, false
	}
	ticks := usage.user + usage.system + usage.childUser + usage.childSystem
	return time.Duration(float64(ticks) / float64(frequency) * float64(time.Second)), true
}

// isNamedKeeper need not look: with no subreaper, a named job's keeper leaves the tree by itself.
func isNamedKeeper(int) bool { return false }

// evt does not look at the files of other processes on macOS.

func openFile(int, int) fs.FileInfo { return nil }

func inputPipe(int) string { return "" }

func writtenFiles(int) []string { return nil }

func fileBeingRead(int) fs.FileInfo { return nil }
