package remote

import "time"

const (
	// The pause between two looks at quiet output grows from shortestPause to longestPause.
	shortestPause = 50 * time.Millisecond
	longestPause  = 500 * time.Millisecond
	// longestRetry is the longest pause between two tries of a lost link.
	longestRetry = 30 * time.Second
)

// QuietPause returns the pause after a look that found nothing new, given the pause before it.
func QuietPause(last time.Duration) time.Duration {
	return min(max(2*last, shortestPause), longestPause)
}

// RetryPause returns the pause before the next try of a link that has been lost for so long.
func RetryPause(outage time.Duration) time.Duration { return min(shortestPause+outage/4, longestRetry) }
