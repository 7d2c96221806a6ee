package tests

import (
	"strings"
	"testing"
)

func TestWrongGuessesGetTheRightCommand(t *testing.T) {
	b := newBox(t)
	for args, fix := range map[string]string{
		"status":                "evt check NAME",
		"ls -a":                 "evt jobs",
		"tail -f web":           "evt logs NAME",
		"restart web":           "evt run --replace",
		"kill web":              "evt stop",
		"wiat web":              "did you mean evt wait?",
		"folow a.log":           "did you mean evt follow?",
		"run --force -- true":   "--replace",
		"run --env A=1 -- true": "NAME=value",
		"wait --until x":        "--done",
		"ERROR":                 "--match",
	} {
		b.run(strings.Fields(args)...).refused(fix)
	}
}
