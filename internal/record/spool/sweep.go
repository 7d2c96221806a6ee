package spool

import (
	"slices"
	"time"
)

const (
	// MaxAge is how long files stay after they were last written.
	MaxAge = 7 * 24 * time.Hour
	// LogBudget is how many bytes the logs of ended jobs share.
	LogBudget = 1 << 30
)

// A Leftover is the files of a watch or a job that has ended.
type Leftover struct {
	Touched time.Time
	// Expire deletes what need not outlast MaxAge.
	Expire func()
	// LogBytes is its part of the LogBudget, which DropLog gives back.
	LogBytes int64
	DropLog  func()
}

// Sweep deletes what is too old, and the oldest logs that are over the budget.
func Sweep(leftovers []Leftover) {
	slices.SortFunc(leftovers, func(a, b Leftover) int { return b.Touched.Compare(a.Touched) })
	var total int64
	for _, leftover := range leftovers {
		total += leftover.LogBytes
		if total > LogBudget && leftover.LogBytes > 0 {
			leftover.DropLog()
		}
		if time.Since(leftover.Touched) > MaxAge {
			leftover.Expire()
		}
	}
}
