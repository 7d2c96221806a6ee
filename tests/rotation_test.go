package tests

import (
	"strings"
	"testing"
)

// rotationTools write, rotate and watch the log a. What one script makes with
// copy or cut has one time, as within a tick of the clock.
const rotationTools = `put() { printf "$1" >>a; }
copy() { cp a "$1"; [ -e .time ] || touch -r "$1" .time; touch -r .time "$1"; }
cut() { copy "$1"; : >a; }
w() { evt follow a --state s --no-limits "$@"; }
rm -f .time; `

// TestEachLineComesOnce has a watch begin on the first of its stages, and look after each further one.
func TestEachLineComesOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		stages []string
		want   string
	}{
		"a later text starts with the half line":  {parts(`put L4`, `put '4\n'; cut a.1; put 'L45\n'`), "L44 L45"},
		"the copy is just that half line":         {parts(`put L4`, `cut a.2; put '4\n'; cut a.1; put 'L45\n'`), "L44 L45"},
		"so is a compressed one":                  {parts(`put L4`, `cut a.2; put '4\n'; cut a.1; put 'L45\n'; gzip a.1 a.2`), "L44 L45"},
		"a header that each text starts with":     {parts(`put 'h\nL0\n'`, `put 'L1\n'; cut a.1; put 'h\n'`, `put 'L2\n'; mv a.1 a.2; cp a a.1; : >a; put 'h\n'`), "L1 h L2 h"},
		"half lines while nothing was read":       {parts(`: >a`, `put L; cut a.3; put '1\nL2'; cut a.2; cut a.1; put '\nL3\n'`), "L1 L2 L3"},
		"a backup of half a first line":           {parts(`: >a`, `put L; copy a.20260001; put '1\nL2'; cut a.1; put '\n'`), "L1 L2"},
		"a backup that equals the rotation":       {parts(`put 'L0\n'`, `put 'L1\n'; copy a.20260001; cut a-01`, `put 'L2\nL'; copy a.20260002; put 3; cut a-02; put '\n'`), "L1 L2 L3"},
		"an equal backup while nothing was read":  {parts(`: >a`, `put 'L1\nL'; copy a.20260001; cut a-01`, `put '2\nL'; cut a-02`, `put '3\n'; copy a.20260002; cut a-03`), "L1 L2 L3"},
		"a rotation that starts like that backup": {parts(`put 'L0\n'; cut a-00`, `put 'L1\n'; copy a.20260001; cut a-01; put L; cut a-02; put '2\n'`), "L1 L2"},
		"backups whose names are out of order":    {parts(`: >a`, `put 'L1\n'; copy a.20260009; put 'L2\n'; copy a.20260001; cut a.1`), "L1 L2"},
		"one of them has half of the last text":   {parts(`put 'L0\n'; cut a-00; cut a-01`, `put 'L1'; copy a.20260009; cut a-02; put '\nL2'; copy a.20260001; put '\n'`), "L1 L2"},
		"a longer sibling of another shape":       {parts(`put 'L0\n'; cut a.3`, `put L; cut a.2; put '1\n'; cut a.1; put 'L2\n'; yes "" | head -99 >a_7; touch -r a a_7`), "L1 L2"},
		"backups, and no rotation":                {parts(`put 'L0\n'`, `put 'L1\n'; cp a a.20260001; put 'L2\n'; cp a a.20260002; put 'L3\n'`), "L1 L2 L3"},
		"a look between copy and truncation":      {parts(`put 'L0\n'`, `put 'L1\nL'; cp a a.1`, `: >a; gzip a.1; put '2\n'`), "L1 L2"},
		"rotations that are copied along":         {parts(`put 'L0\n'`, `put 'L1\n'; cut a.1`, `put 'L2\n'; cp a.1 a.2; cp a a.1; : >a`, `cp a.2 a.3; cp a.1 a.2; cut a.1`), "L1 L2"},
		"the same line in each renamed file":      {parts(`put 'x\n'`, `for i in 1 2 3; do mv a a-0$i; put 'x\n'; done`), "x x x"},
		"the same line in each compressed file":   {parts(`put 'x\n'`, `for i in 1 2 3; do mv a a-0$i; gzip a-0$i; put 'x\n'; done`), "x x x"},
		"looks while the path is vacant":          {parts(`put 'L0\n'`, `rm a; put 'L1\n'; mv a a-01`, `put 'L2\n'; mv a a-02`, `put 'L3\n'`), "L1 L2 L3"},
	} {
		t.Run(name, func(t *testing.T) {
			b, lines := newBox(t), ""
			for i, stage := range c.stages {
				b.bash(rotationTools + stage)
				if i < len(c.stages)-1 {
					lines += b.bash(rotationTools+"w -t .3").is("EXPIRED", 124).lines()
				}
			}
			b.append("a", "end\n")
			r := b.start("follow", "a", "--state", "s", "--no-limits")
			r.await("end\n")
			if got := strings.Join(strings.Fields(lines+r.stop().lines()), " "); got != c.want+" end" {
				t.Errorf("want %s end, got %s", c.want, got)
			}
		})
	}
}

func TestOnlyAProvenRotationDecides(t *testing.T) {
	between := func(before, change string) string {
		return rotationTools + before + "; w --from end --done finished -t .3 >/dev/null; " + change + "; w --done finished -t 1.5"
	}
	try(t, map[string]trial{
		"a rank's log, as an empty log is emptied":   {between(`: >a`, `echo rank 7 finished >a_7; cut a.1; gzip a.1`), "EXPIRED", nil, nil},
		"the same with no copy":                      {between(`: >a`, `echo rank 7 finished >a_7; sleep .02; : >a`), "EXPIRED", parts("not proven"), nil},
		"a rank's log with no line end":              {between(`: >a`, `printf 'rank 7 finished' >a_7; put 'step\n'`), "EXPIRED", parts("not proven"), nil},
		"a rank's log with the same banner":          {between(`put 'start\n'`, `printf 'start\nfinished\n' >a.1; put 'step\n'`), "EXPIRED", parts("step", "a.1 starts as a does"), parts("finished")},
		"a rank's log with the same half line":       {between(`put 'step: '`, `echo 'step: finished' >a.1; put '1\n'`), "EXPIRED", parts("step: 1"), nil},
		"a compressed one, as the log grows":         {between(`: >a`, `echo finished | gzip >a.1.gz; put 'step\n'`), "EXPIRED", nil, nil},
		"an old run, copied along":                   {between(`echo finished >a.1; put 'new\n'`, `cp a.1 a.2; cp a a.1; : >a`), "EXPIRED", nil, parts("missed")},
		"an old run, unpacked as the log is rotated": {between(`echo finished | gzip >a.2.gz; put 'new\n'`, `zcat a.2.gz >a.2; rm a.2.gz; sleep .02; cut a.1`), "EXPIRED", nil, nil},
		"an empty log, renamed and compressed":       {between(`: >a`, `put 'finished\n'; mv a a.1; gzip a.1; : >a`), "DONE", nil, parts("missed")},
		"an empty log of a series that is proven":    {between(`put 'x\n'`, `cut a-01; w --done finished -t .3 >/dev/null; put 'finished\n'; cp a a-02; : >a`), "DONE", nil, parts("missed")},
		"quiet rotations that are compressed late":   {between(`: >a`, `mv a a.1; : >a; w --done finished -t .3 >/dev/null; gzip a.1; mv a.1.gz a.2.gz; mv a a.1; put 'finished\n'`), "DONE", nil, parts("missed")},
	})
}
