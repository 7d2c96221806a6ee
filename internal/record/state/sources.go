package state

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Sources are what a state is about. Paths are absolute.
type Sources struct {
	Files     []string
	Pids      []int
	DoneFiles []string
	Probe     []string
}

// names spells the sources as the file stores them.
func (s Sources) names() (names []string) {
	for _, path := range s.Files {
		names = append(names, "file "+path)
	}
	for _, pid := range s.Pids {
		names = append(names, fmt.Sprint("pid ", pid))
	}
	for _, path := range s.DoneFiles {
		names = append(names, "done-file "+path)
	}
	if len(s.Probe) > 0 {
		// Arguments may hold a secret, so the state has only their hash.
		digest := sha256.Sum256([]byte(strings.Join(s.Probe, "\x00")))
		names = append(names, fmt.Sprintf("probe %x", digest[:8]))
	}
	for i, name := range names {
		// JSON holds nothing else, and they must compare equal when read back.
		names[i] = strings.ToValidUTF8(name, "\ufffd")
	}
	return names
}
