package proc

import (
	"os"
	"sync"
	"time"
)

// A CPUMeter turns sums of CPU time into a total that never falls. A sum falls
// when a process is reaped by one that is not the job's.
type CPUMeter struct {
	mu             sync.Mutex
	lastSum, total time.Duration
}

// Add takes the latest sum, and returns the total.
func (m *CPUMeter) Add(sum time.Duration) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.total += max(0, sum-m.lastSum)
	m.lastSum = sum
	return m.total
}

// Activity implements Process.
func (l *Local) Activity() Activity {
	now := l.tree.look()
	activity := Activity{Known: now.listed, Count: len(now.members)}
	sum := time.Duration(l.orphanCPU.Load())
	if isClosed(l.child.exited) {
		sum += l.child.cpu
	}
	for _, p := range now.members {
		cpu, ok := cpuTime(p.pid)
		if !ok && exists(p.pid) {
			activity.Known = false
		}
		sum += cpu
		activity.Stopped = activity.Stopped || p.stopped
		activity.ReadsInput = activity.ReadsInput || l.readsInput(p)
	}
	activity.CPU = l.cpu.Add(sum)
	return activity
}

// readsInput reports a process that is blocked on the job's standard input.
// One that waits on a pipe within the job, as tee does, is merely asleep.
func (l *Local) readsInput(p process) bool {
	if !l.tree.system.ShowsFiles {
		return false
	}
	file := fileBeingRead(p.pid)
	return os.SameFile(file, l.input) && !file.Mode().IsRegular()
}
