//go:build realtools

package tests

import (
	"slices"
	"testing"
)

func TestPSFindsTheSameLeftovers(t *testing.T) {
	b := newBox(t)
	b.run("run", "-d", "--", "sleep", "600").is("STARTED", 0)
	b.until("a keeper and its job in both lists", func() bool {
		byPS := slices.Sorted(slices.Values(b.leftoversByPS()))
		return len(byPS) >= 2 && slices.Equal(byPS, slices.Sorted(slices.Values(b.leftovers())))
	})
}
