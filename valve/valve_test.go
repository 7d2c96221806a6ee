package valve

import (
	"testing"
	"time"
)

var start = time.Unix(1000, 0)

func TestBucketAllowsABurstThenOnePerRefill(t *testing.T) {
	bucket := NewBucket(2, 2500*time.Millisecond)
	now := start
	for _, want := range []time.Duration{0, 0, 2500 * time.Millisecond, 5 * time.Second} {
		now = bucket.ReadyAt(now)
		if got := now.Sub(start); got != want {
			t.Fatalf("token after %v, want %v", got, want)
		}
		bucket.Take(now)
	}
}

func TestQuotaWaitsOnlyUntilTheAmountFits(t *testing.T) {
	quota := Quota{Limit: 100, Period: 10 * time.Second}
	quota.Spend(start, 50)
	now := start.Add(time.Second)
	quota.Spend(now, 40)
	for amount, want := range map[int]time.Duration{10: time.Second, 11: 10 * time.Second, 61: 11 * time.Second, 500: 11 * time.Second} {
		if got := quota.ReadyAt(now, amount).Sub(start); got != want {
			t.Errorf("%d fits after %v, want %v", amount, got, want)
		}
	}
}

func TestZeroValuesAreOff(t *testing.T) {
	var quota Quota
	bucket := NewBucket(0, time.Second)
	quota.Spend(start, 1000)
	bucket.Take(start)
	if !quota.ReadyAt(start, 1000).Equal(start) || !bucket.ReadyAt(start).Equal(start) {
		t.Error("a valve that is off asked for a wait")
	}
}
