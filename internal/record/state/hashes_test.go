package state

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"testing"

	"evt/batch"
	"evt/internal/text/kind"
)

// storedHashes digests what format 1 stores for the lines below. If it changes,
// old states repeat lines: keep the hashes, or raise the version and migrate.
const storedHashes = "994c43b34cc87789dea77d2835c572d1de1c1d68d24354c691460719435f1747"

func TestStoredHashesNeverChange(t *testing.T) {
	words := []string{
		"ERROR", "worker3", "Utf8Error", "x7k2p", "deadbeef", "face", "-abcd", "550e8400-e29b-41d4", "0x7ffe", "1,024.5", "950µs", "12ms", "9",
		"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "AM", "PM",
		"June", "1号机", "é", "\xff", " ", " ", " ", "\t", ".", ",", ":", "-", "+", "_", "=", "/", `"`, "[", "2026-01-02T03:04:05Z",
	}
	var lines [][]byte
	for pair := range 1 << 16 {
		lines = append(lines, []byte{byte(pair >> 8), byte(pair)})
	}
	random := rand.NewPCG(1, 1)
	for range 50_000 {
		var text []byte
		for range random.Uint64() % 12 {
			text = append(text, words[random.Uint64()%uint64(len(words))]...)
		}
		lines = append(lines, text)
	}
	digest := sha256.New()
	for i, text := range lines {
		alike, _ := kind.Of(text)
		key, _ := batch.Key([]batch.Line{{Text: text, Source: "a.log"}, {Text: lines[i/2], Detail: i % 2}}, kind.Exact)
		fmt.Fprintln(digest, uint64(alike), uint64(kind.Exact(text)), uint64(alike.Then(key)))
	}
	if got := fmt.Sprintf("%x", digest.Sum(nil)); got != storedHashes {
		t.Errorf("got %s", got)
	}
}
