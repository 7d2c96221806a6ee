package list

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"evt/internal/record"
	"evt/internal/record/state"
)

func TestARecordThatIsSweptAfterItsListingHasNoRow(t *testing.T) {
	t.Setenv("EVT_DIR", filepath.Join(t.TempDir(), "evt"))
	t.Setenv("TMPDIR", t.TempDir())
	project := record.Project{Root: "/srv/shop", Folder: "/srv/shop"}
	for _, name := range []string{"swept", "broken"} {
		draft, err := project.Claim(state.Run{Name: name, Named: true, Command: []string{"true"}})
		if err = errors.Join(err, draft.Write(false)); err != nil {
			t.Fatal(err)
		}
		draft.Close()
	}
	entries, err := project.Scope().List()
	for _, entry := range entries {
		if entry.Name == "swept" {
			err = errors.Join(err, os.Remove(filepath.Join(filepath.Dir(entry.Job.Dir()), "swept.json")))
		}
		err = errors.Join(err, os.RemoveAll(entry.Job.Dir()))
	}
	if rows := Describe(entries); err != nil || len(rows) != 1 || rows[0].Name != "broken" || rows[0].State != damaged {
		t.Errorf("got %+v, %v", rows, err)
	}
}
