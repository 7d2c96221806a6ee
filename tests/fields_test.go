package tests

import (
	"fmt"
	"strings"
	"testing"
)

func TestConditionsDecide(t *testing.T) {
	const document = `printf '{\n "items": [\n  {"phase": "Done"}\n ],\n "status": {\n  "phase": "%s"\n }\n}\n'`
	try(t, map[string]trial{
		"a loss that explodes": {`evt run --kill --failed-if 'loss > 10' --done-if 'val.acc >= 0.98' -- sh -c 'echo "{\"loss\": NaN}"; sleep 60'`, "FAILED", parts("--failed-if"), nil},
		"a goal that is met":   {`printf 'acc=nan\n{"acc": 0.99, broken\nacc=0.99\n' | evt --done-if 'acc >= 0.98'`, "DONE", parts("acc=0.99"), nil},
		"a document":           {`evt poll --done-if 'status.phase == succeeded' -- ` + document + ` Succeeded`, "DONE", nil, nil},
		"a part of one":        {`evt poll -t 1 --done-if 'phase == done' -- ` + document + ` Running`, "EXPIRED", parts("field phase"), nil},
	})
}

func TestPatternTakesFilesThatComeLater(t *testing.T) {
	b := newBox(t)
	b.write("logs/old.log", "old\n")
	r := b.follow("logs/**/*.log")
	b.write("logs/a/b/new.log", "first\n")
	r.await("logs/a/b/new.log: first\n")
	b.append("logs/old.log", "more\n")
	r.await("logs/old.log: more\n")
	b.rename("logs/old.log", "logs/moved.log")
	b.append("logs/moved.log", "moved\n")
	r.await(": moved\n")
	r.stop().lacks(": old\n")
	b.write("logs/between.log", "between\n")
	b.follow("logs/**/*.log", "--once").wait().shows("logs/between.log: between\n")

	for i := range 500 {
		b.write(fmt.Sprintf("many/%d.log", i), fmt.Sprintf("line %d\n", i))
	}
	if r := b.bash(`ulimit -n 48; evt follow 'many/*' --from start --no-limits -e line --done . --need all`).is("DONE", 0); strings.Count(r.lines(), "\n") != 500 {
		t.Errorf("got %s", r.stdout)
	}
}
