package record

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A sandboxed program can write a record, so reading one must not be able to do anything.
func TestRecordsImportNothingThatJudgesConnectsOrRuns(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	imported := strings.Fields(string(output))
	if !slices.Contains(imported, "evt/internal/record/state") {
		t.Fatalf("got %q", imported)
	}
	for _, path := range []string{
		"evt/internal/keeper", "evt/internal/keeper/judge", "evt/internal/text/scan", "evt/internal/text/rules", "evt/internal/text/cause",
		"evt/internal/sys/ready", "evt/internal/sys/remote", "evt/internal/sys/endpoint", "net", "os/exec",
	} {
		if slices.Contains(imported, path) {
			t.Errorf("it imports %s", path)
		}
	}
}
