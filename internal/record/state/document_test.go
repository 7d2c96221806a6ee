package state

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestVersion1IsReadWhole(t *testing.T) {
	for _, name := range []string{"v1-follow.json", "v1-poll.json"} {
		path := filepath.Join("../../../tests/testdata/state", name)
		stored, _ := os.ReadFile(path)
		saved, err := read[envelope](stateFormat, path)
		if err != nil {
			t.Fatal(err)
		}
		// Nothing is lost, and only this is added.
		if follow := saved.Progress.Follow; follow != nil {
			follow.Positions[0].Known = 0
			follow.Positions[0].Open[0].Seen -= follow.Positions[0].Open[0].Offset
		}
		saved.Version = 1
		if got := encode(saved); !bytes.Equal(got, stored) {
			t.Errorf("%s came back as %s", name, got)
		}
	}
}

func TestKeysThatOnlyVersion1HadAreCarriedOver(t *testing.T) {
	text, err := stateFormat.upgrade([]byte(`{"format":"evt-state","version":1,"progress":{"follow":{
		"old_done_file":{"inode":1},"more_old_done_files":[{"inode":2}],
		"positions":[{"open":[{"offset":300,"head":3},{"offset":5,"head":4,"seen":9,"start":6}]}]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"old_done_files":[`, `{"inode":1,`, `{"inode":2,`, `"offset":300,"seen":256,"head":3,`, `"offset":5,"seen":9,"head":6,`} {
		if !bytes.Contains(text, []byte(want)) {
			t.Errorf("%s is not in %s", want, text)
		}
	}
}

func TestMigrationsRunFromTheStoredVersionOn(t *testing.T) {
	rename := func(from, to string) func([]byte) ([]byte, error) {
		return func(text []byte) ([]byte, error) { return bytes.ReplaceAll(text, []byte(from), []byte(to)), nil }
	}
	f := format{name: "test", migrations: []func([]byte) ([]byte, error){rename("one", "two"), rename("two", "three")}}
	for stored, want := range map[string]string{
		`{"format":"test","version":1,"one":0}`: `"three"`,
		`{"format":"test","version":2,"one":0}`: `"one"`,
		`{"format":"test","version":3,"two":0}`: `"two"`,
	} {
		if got, err := f.upgrade([]byte(stored)); err != nil || !bytes.Contains(got, []byte(want)) {
			t.Errorf("%s became %s, %v", stored, got, err)
		}
	}
	if _, err := f.upgrade([]byte(`{"format":"test","version":4}`)); !errors.As(err, new(newerError)) {
		t.Errorf("a later version gave %v", err)
	}
}
