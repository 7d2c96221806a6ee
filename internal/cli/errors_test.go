package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"testing"

	"golang.org/x/sys/unix"

	"evt/emit"
)

func TestOnlyAWrongCommandLineIsAUsageError(t *testing.T) {
	t.Parallel()
	onLog := func(errno unix.Errno) error {
		return fmt.Errorf("--log: %w", &fs.PathError{Op: "open", Path: "a.log", Err: errno})
	}
	for err, want := range map[error]emit.Word{
		errors.New("unknown flag"):   emit.Usage,
		onLog(unix.ENOENT):           emit.Usage,
		onLog(unix.EACCES):           emit.Usage,
		onLog(unix.ENOSPC):           emit.Unknown,
		onLog(unix.EIO):              emit.Unknown,
		onLog(unix.EMFILE):           emit.Unknown,
		ioError{io.ErrUnexpectedEOF}: emit.Unknown,
	} {
		if got := errorWord(err); got != want {
			t.Errorf("%v is %s, want %s", err, got, want)
		}
	}
}
