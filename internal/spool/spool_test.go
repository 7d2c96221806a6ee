package spool

import (
	"fmt"
	"os"
	"testing"
)

func TestBoundFileKeepsItsNewestText(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	created, err := Create("lines-*.log")
	if err != nil {
		t.Fatal(err)
	}
	file := Bound(created, 12)
	for i := range 10 {
		if _, err := fmt.Fprintln(file, i); err != nil {
			t.Fatal(err)
		}
	}
	older, _ := os.ReadFile(Older(file.Name()))
	newer, _ := os.ReadFile(file.Name())
	if string(older) != "6\n7\n8\n" || string(newer) != "9\n" {
		t.Errorf("kept %q and %q", older, newer)
	}
}
