package proc

import "time"

// StartTime returns when the process started.
func (m Member) StartTime() time.Time {
	sinceEpoch, _ := time.ParseDuration(m.Started + "s")
	return time.Unix(0, int64(sinceEpoch))
}
