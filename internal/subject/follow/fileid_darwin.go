package follow

import (
	"os"
	"syscall"
)

func bornAt(_ *os.File, stat *syscall.Stat_t) int64 { return stat.Birthtimespec.Nano() }
