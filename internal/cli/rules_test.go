package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"evt/internal/record/state"
)

// forTheWatch has the flags of evt run that its keeper has no use for, or gets as something other than a rule.
var forTheWatch = strings.Fields(`heartbeat window burst refill flood max-lines max-bytes width no-limits
	json help version tee log no-pty replace`)

// sampleValues are by a flag's placeholder. Any other gets 7.
var sampleValues = map[string]string{"EXPR": "a == 1", "N/TIME": "1/1s", "URL": "http://localhost/"}

// runWith returns what evt run would store.
func runWith(t *testing.T, args ...string) state.Run {
	t.Helper()
	f := new(runFlags)
	if _, err := parse(newParser(f), args, true); err != nil {
		t.Fatal(err)
	}
	run, err := f.run([]string{"true"})
	if err != nil {
		t.Fatal(args, err)
	}
	return run
}

func TestEachFlagOfRunReachesTheKeeper(t *testing.T) {
	// Some flags are refused without these.
	base := []string{"--name", "a", "--on", "gpu1", "--failed", "x"}
	var all state.Rules
	for _, flag := range newParser(new(runFlags)).Model.Flags {
		if slices.Contains(forTheWatch, flag.Name) {
			continue
		}
		args := slices.Clone(base)
		if flag.Name == "timeout" {
			args = append(args, "--kill")
		}
		without := runWith(t, args...)
		args = append(args, "--"+flag.Name)
		if !flag.IsBool() {
			args = append(args, cmp.Or(sampleValues[flag.PlaceHolder], "7"))
		}
		with := runWith(t, args...)
		if reflect.DeepEqual(with, without) {
			t.Errorf("--%s changes nothing that the keeper gets: copy it into state.Rules in rules.go", flag.Name)
		}
		for field, value := range reflect.ValueOf(with.Rules).Fields() {
			if !value.IsZero() {
				reflect.ValueOf(&all).Elem().FieldByIndex(field.Index).Set(value)
			}
		}
	}
	for field, value := range reflect.ValueOf(all).Fields() {
		if value.IsZero() {
			t.Errorf("no flag sets Rules.%s", field.Name)
		}
	}
}

func TestEachRuleIsRead(t *testing.T) {
	var source []byte
	for _, folder := range []string{"keeper", "keeper/judge", "text/rules", "watch/jobs"} {
		paths, _ := filepath.Glob("../" + folder + "/*.go")
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			source = append(source, text...)
		}
	}
	for field := range reflect.TypeFor[state.Rules]().Fields() {
		if !regexp.MustCompile(`\b(Rules|r)\.` + field.Name + `\b`).Match(source) {
			t.Errorf("nothing reads Rules.%s", field.Name)
		}
		if field.Tag.Get("json") == "" {
			t.Errorf("Rules.%s has no key in the record", field.Name)
		}
	}
}
