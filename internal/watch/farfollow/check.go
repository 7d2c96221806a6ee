package farfollow

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"evt/internal/watch/follow/tail"
)

// Check refuses what cannot be followed from afar.
func (s *Subject) Check() error {
	for _, path := range slices.Concat(s.Paths, s.DoneFiles) {
		if strings.ContainsAny(path, "*?") {
			return fmt.Errorf("follow --on takes no pattern such as %s; name each file", path)
		}
	}
	if i := slices.IndexFunc(s.Paths, tail.IsCompressed); i >= 0 {
		return fmt.Errorf("%s is compressed, and follow reads only text", s.Paths[i])
	}
	switch {
	case s.Need != 0:
		return errors.New("follow --on takes no --need; follow each file with -d --name NAME, and then use evt wait")
	case len(s.DoneFiles) > 0 && len(s.Pids) == 0:
		return errors.New("with --on, a done file is looked at once the --pid is gone; for the file alone use evt poll --on HOST --done-exit 0 -- test -e FILE")
	}
	return nil
}
