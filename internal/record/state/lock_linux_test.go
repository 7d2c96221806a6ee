package state

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestLockOutlivesAnotherDescriptorAndIsAskedFor(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "s"+lockSuffix)
	holder, err := acquire(path)
	if err != nil {
		t.Fatal(err)
	}
	// This opens and closes the file, as following the folder might.
	if _, err := os.ReadFile(path); err != nil {
		t.Fatal(err)
	}
	taken := make(chan error)
	go func() {
		_, err := acquire(path)
		taken <- err
	}()
	select {
	case err := <-taken:
		t.Fatalf("the second did not wait: %v", err)
	case <-time.After(time.Minute):
		t.Fatal("the holder was never asked")
	case <-holder.wanted:
	}
	_ = holder.file.Close()
	if err := <-taken; err != nil {
		t.Error(err)
	}
}
