package proc

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func self() (string, error) { return os.Executable() }

// adoptOrphans has no equal on macOS: an orphan is found only by its process group.
func adoptOrphans() {}

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

// Sandboxed is false on macOS, whose sandboxes let processes live.
func Sandboxed() bool { return false }

func space() string { return "" }

func isThread(int) bool { return false }

func fromKernel(info *unix.KinfoProc) process {
	const zombieState = 5
	return process{
		pid: int(info.Proc.P_pid), parent: int(info.Eproc.Ppid), group: int(info.Eproc.Pgid),
		started: fmt.Sprintf("%d.%06d", info.Proc.P_starttime.Sec, info.Proc.P_starttime.Usec),
		zombie:  info.Proc.P_stat == zombieState,
	}
}

func lookUp(pid int) (process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return fromKernel(info), true
}

func ignores(pid int, signal unix.Signal) bool {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && info.Proc.P_sigignore>>(signal-1)&1 == 1
}

func allProcesses() (all []process) {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range infos {
		all = append(all, fromKernel(&infos[i]))
	}
	return all
}

// Widen does nothing on macOS, where a pipe's buffer cannot be set.
func Widen(*os.File) {}
