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
	// Place has the link and the folder of files on another machine, whose paths are as they were given.
	Place []string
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
		names = append(names, "probe "+digest(s.Probe))
	}
	if len(s.Place) > 0 {
		names = append(names, "place "+digest(s.Place))
	}
	for i, name := range names {
		// JSON holds nothing else, and they must compare equal when read back.
		names[i] = strings.ToValidUTF8(name, "\ufffd")
	}
	return names
}

// digest stands for arguments, which may hold a secret.
func digest(words []string) string {
	sum := sha256.Sum256([]byte(strings.Join(words, "\x00")))
	return fmt.Sprintf("%x", sum[:8])
}
