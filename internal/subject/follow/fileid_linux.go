package follow

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func bornAt(file *os.File, _ *syscall.Stat_t) int64 {
	var stat unix.Statx_t
	if unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}
