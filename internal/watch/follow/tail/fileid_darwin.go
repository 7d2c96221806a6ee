package tail

import "syscall"

func bornAt(_ string, stat *syscall.Stat_t) int64 { return stat.Birthtimespec.Nano() }
