package cli

import (
	"io/fs"
	"os"
	"time"

	"evt/internal/outbox"
)

// Qwen Code takes each line as an event, passes five at once, and stops a monitor that is silent for 5 minutes.
const (
	qwenLineBytes = 2000
	qwenBurst     = 4
	qwenHeartbeat = 4*time.Minute + 55*time.Second
)

// hostValves returns the defaults that suit the reader of standard output.
func hostValves(json bool) outbox.Valves {
	v := outbox.DefaultValves()
	// The host reads a socket. A pipe or a file belongs to a script, which expects the usual lines.
	if info, err := os.Stdout.Stat(); os.Getenv("QWEN_CODE") == "" || err != nil || info.Mode()&fs.ModeSocket == 0 {
		return v
	}
	v.Bytes, v.Burst, v.Heartbeat, v.Fold = qwenLineBytes, qwenBurst, qwenHeartbeat, true
	if json {
		v.Width = qwenLineBytes
	}
	return v
}
