package host

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/sys/unix"
)

func inspect(pid int) (Process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Process{}, err
	}
	p := Process{Pid: pid, parent: int(info.Eproc.Ppid)}
	// This has the number of arguments, the program's path, padding, the arguments and the environment.
	// A process of another user's keeps it to itself.
	text, _ := unix.SysctlRaw("kern.procargs2", pid)
	if len(text) < 4 {
		return p, nil
	}
	program, rest, _ := bytes.Cut(text[4:], []byte{0})
	words := splitAtNuls(bytes.TrimLeft(rest, "\x00"))
	count := min(int(binary.NativeEndian.Uint32(text)), len(words))
	p.Program = string(program)
	p.Args = words[:count]
	p.environment = words[count:]
	return p, nil
}
