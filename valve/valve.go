// Package valve holds evt's rate limits as pure values: given the time, each
// says yes or names a deadline. None reads a clock, and each zero value is off.
package valve

import (
	"time"

	"golang.org/x/time/rate"
)

// A Bucket is a token bucket for events.
type Bucket struct {
	limiter *rate.Limiter
	refill  time.Duration
}

// NewBucket returns a full bucket that gains one token per refill.
func NewBucket(burst int, refill time.Duration) Bucket {
	if burst == 0 || refill == 0 {
		return Bucket{}
	}
	return Bucket{rate.NewLimiter(rate.Every(refill), burst), refill}
}

// ReadyAt returns the first time, from now on, at which there is a token.
func (b Bucket) ReadyAt(now time.Time) time.Time {
	if b.limiter == nil {
		return now
	}
	missing := 1 - b.limiter.TokensAt(now)
	// Rounding keeps float error from asking for a wait of nanoseconds.
	return now.Add(max(0, time.Duration(missing*float64(b.refill)).Round(time.Microsecond)))
}

// Take spends a token.
func (b Bucket) Take(now time.Time) {
	if b.limiter != nil {
		b.limiter.ReserveN(now, 1)
	}
}

// A Quota allows an amount within any period: bytes, or events.
type Quota struct {
	Limit  int
	Period time.Duration
	// spent is in time order.
	spent []spending
}

type spending struct {
	until  time.Time
	amount int
}

// Spend records an amount.
func (q *Quota) Spend(now time.Time, amount int) {
	if q.Limit == 0 {
		return
	}
	for len(q.spent) > 0 && !q.spent[0].until.After(now) {
		q.spent = q.spent[1:]
	}
	q.spent = append(q.spent, spending{now.Add(q.Period), amount})
}

// Left returns how much may be spent now. It means nothing if the Quota is off.
func (q *Quota) Left(now time.Time) int {
	left := q.Limit
	for _, s := range q.spent {
		if s.until.After(now) {
			left -= s.amount
		}
	}
	return left
}

// ReadyAt returns the first time, from now on, at which amount fits. An amount
// over the limit has to wait for a whole period to itself.
func (q *Quota) ReadyAt(now time.Time, amount int) time.Time {
	left := q.Left(now)
	ready := now
	for _, s := range q.spent {
		if left < amount && s.until.After(now) {
			left += s.amount
			ready = s.until
		}
	}
	return ready
}
