package proc

import "time"

// CPU returns the CPU time of the living processes of a job, for someone who is not its keeper.
// It is 0 if they cannot be seen from here.
func (id Identity) CPU() (sum time.Duration) {
	if !id.Alive() {
		return 0
	}
	for _, p := range newTree(id, Native()).look().members {
		cpu, _ := cpuTime(p.pid)
		sum += cpu
	}
	return sum
}
