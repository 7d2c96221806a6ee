package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A storedState is what a release of evt left in /srv, after a script in which w was its watch.
type storedState struct {
	Files []struct {
		Name, Text string
		Inode      uint64
		Modified   int64
	}
	State json.RawMessage
}

var (
	storedIdentity = regexp.MustCompile(`"inode":(\d+)(,"born":\d+)?`)
	storedFileTime = regexp.MustCompile(`"modified":\d+`)
	storedTime     = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
)

// restore makes a fixture's files and s.evt, with this folder's inodes, as if it were a minute old.
func (b *box) restore(fixture string) {
	b.Helper()
	var stored storedState
	b.must(json.Unmarshal([]byte(b.read(root+"/tests/testdata/state/"+fixture+".json")), &stored))
	shift := time.Since(time.Unix(0, stored.Files[0].Modified)) - time.Minute
	identities := map[string]string{}
	for _, file := range stored.Files {
		b.write("new", file.Text)
		if strings.HasSuffix(file.Name, ".gz") {
			b.compress("new")
			b.rename("new.gz", "new")
		}
		b.run("follow", "new", "--state", file.Name+"-identity", "-t", "1ms")
		identities[fmt.Sprint(file.Inode)] = storedIdentity.FindString(b.read(file.Name + "-identity"))
		b.bash("rm *-identity*")
		b.rename("new", file.Name)
		b.must(os.Chtimes(b.path(file.Name), time.Time{}, time.Unix(0, file.Modified).Add(shift)))
	}
	state := storedIdentity.ReplaceAllStringFunc(string(stored.State), func(old string) string {
		return identities[storedIdentity.FindStringSubmatch(old)[1]]
	})
	state = storedFileTime.ReplaceAllStringFunc(state, func(old string) string {
		modified, _ := strconv.ParseInt(strings.TrimPrefix(old, `"modified":`), 10, 64)
		return fmt.Sprint(`"modified":`, modified+int64(shift))
	})
	state = storedTime.ReplaceAllStringFunc(state, func(old string) string {
		at, _ := time.Parse(time.RFC3339Nano, old)
		return at.Add(shift).Format(time.RFC3339Nano)
	})
	b.write("s.evt", strings.ReplaceAll(state, "/srv", b.dir))
}

func TestStatesOfEachReleaseGoOnWhereTheyStopped(t *testing.T) {
	t.Parallel()
	both := parts("0.1.0", "0.2.0")
	for name, c := range map[string]struct {
		releases               []string
		argument, since, lines string
	}{
		"empty":      {both, "a", ``, ""},
		"missing":    {both, "a", `echo 1 >a`, "1\n"},
		"renamed":    {both, "a", `echo late >>a.1; echo f >>a; mv a.2 a.3; mv a.1 a.2; mv a a.1`, "late\nhalf\n"},
		"copied":     {both, "a", `echo 2 >>a; mv a.2.gz a.3.gz; mv a.1 a.2; cp a a.1; : >a`, "2\n"},
		"compressed": {parts("0.2.0"), "a", `echo 2 >>a; mv a.1.gz a.2.gz; cp a a.1; : >a`, "2\n"},
		"copying":    {parts("0.2.0"), "a", `: >a`, ""},
		"pattern":    {parts("0.2.0"), "a*", `echo 4 >>a`, "a: 4\n"},
	} {
		for _, release := range c.releases {
			t.Run(release+" "+name, func(t *testing.T) {
				b := newBox(t)
				b.restore(release + "-" + name)
				b.bash(c.since + "\necho end >>a")
				r := b.follow(c.argument)
				r.await("end\n")
				want := c.lines + "end\n"
				if c.argument != "a" {
					want = c.lines + "a: end\n"
				}
				r.stop().shows(want).lacks("(…")
			})
		}
	}
}

func TestStateOfAnEmptyLogHasNoGap(t *testing.T) {
	t.Parallel()
	for _, release := range parts("0.1.0", "0.2.0") {
		t.Run(release, func(t *testing.T) {
			b := newBox(t)
			b.restore(release + "-empty")
			w := b.worker()
			// The fixture gets a process that was seen, and has ended.
			state := strings.Replace(b.read("s.evt"), `/a"]`, `/a","pid `+w.pid()+`"]`, 1)
			b.write("s.evt", strings.Replace(state, `"positions"`, `"pids":[{"pid":`+w.pid()+`,"seen":true}],"positions"`, 1))
			w.kill()
			b.follow("a", "--pid", w.pid(), "--done", "X").wait().is("FAILED", 1).lacks("missed")
		})
	}
}
