package host

import (
	"bytes"
	"fmt"
	"os"
)

func inspect(pid int) (Process, error) {
	dir := fmt.Sprintf("/proc/%d/", pid)
	stat, err := os.ReadFile(dir + "stat")
	if err != nil {
		return Process{}, err
	}
	p := Process{Pid: pid}
	var state string
	if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &p.parent); err != nil {
		return Process{}, err
	}
	// A process may keep these to itself.
	p.Program, _ = os.Readlink(dir + "exe")
	args, _ := os.ReadFile(dir + "cmdline")
	environment, _ := os.ReadFile(dir + "environ")
	p.Args = splitAtNuls(args)
	p.environment = splitAtNuls(environment)
	return p, nil
}
