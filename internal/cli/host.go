package cli

import (
	"os"

	"evt/internal/agent/host"
	"evt/internal/watch/outbox"
)

// hostValves returns the defaults that suit the reader of standard output.
func hostValves(json bool) outbox.Valves {
	v := outbox.DefaultValves()
	monitor := host.ReadingMonitor(os.Stdout)
	if monitor == nil {
		return v
	}
	v.Bytes = monitor.LineBytes
	v.Burst = monitor.Burst
	v.Heartbeat = monitor.Heartbeat
	v.Fold = true
	if json {
		v.Width = monitor.LineBytes
	}
	return v
}
