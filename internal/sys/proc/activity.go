package proc

import (
	"io/fs"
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

// An Observer says what a job's processes are doing.
type Observer struct {
	// tree is nil for a job that cannot be seen from here.
	tree *Tree
	// input describes the job's standard input, or is nil.
	input fs.FileInfo
	cpu   CPUMeter
}

// NewObserver looks at a tree whose standard input is input.
func NewObserver(tree *Tree, input fs.FileInfo) *Observer { return &Observer{tree: tree, input: input} }

// Observe looks at a job from outside its keeper. So it misses a daemon that has left the job's process group.
func Observe(main Identity) *Observer {
	if !main.Alive() {
		return new(Observer)
	}
	return NewObserver(NewTree(main, Native()), openFile(main.Pid, 0))
}

// CPU returns the CPU time of the living processes of a job, for someone who is not its keeper.
// It is 0 if they cannot be seen from here.
func (id Identity) CPU() time.Duration { return Observe(id).Activity().CPU }

// Activity takes one look.
func (o *Observer) Activity() Activity { return o.ActivityWith(0) }

// ActivityWith adds the CPU time of the living processes to that of those which the keeper has reaped.
func (o *Observer) ActivityWith(reaped time.Duration) Activity {
	if o.tree == nil {
		return Activity{}
	}
	now := o.tree.Look()
	activity := Activity{Known: !now.Partial, Count: len(now.Members)}
	sum := reaped
	for _, p := range now.Members {
		cpu, ok := cpuTime(p)
		if !ok && exists(p.Pid) {
			activity.Known = false
		}
		sum += cpu
		activity.Stopped = activity.Stopped || p.Stopped
		activity.ReadsInput = activity.ReadsInput || o.readsInput(p)
	}
	activity.CPU = o.cpu.Add(sum)
	return activity
}

// readsInput reports a process that is blocked on the job's standard input.
// One that waits on a pipe within the job, as tee does, is merely asleep.
func (o *Observer) readsInput(p Member) bool {
	if !o.tree.system.ShowsFiles {
		return false
	}
	file := fileBeingRead(p.Pid)
	return os.SameFile(file, o.input) && !file.Mode().IsRegular()
}
