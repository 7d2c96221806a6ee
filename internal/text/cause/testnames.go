package cause

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// maxFailedTests bounds the names that are kept of one run, and maxNameBytes each of them.
	maxFailedTests, maxNameBytes = 2000, 300
)

// testTitles take the name out of a line that says that a test failed.
var testTitles = sync.OnceValue(func() []*regexp.Regexp {
	var all []*regexp.Regexp
	for _, form := range []string{
		`^_+ (?:ERROR (?:at \w+ of|collecting) )?(.+?) _+$`,
		`^(?:FAILED|ERROR) (\S+(?:::|\.py)[^\[ ]*(?:\[.*?\])?)(?: - .*)?$`,
		`^(?:--- FAIL:|FAIL:|ERROR:) (\S+(?: \([a-zA-Z_].*\))?)`,
		`^(?:---- (.+) stdout ----|test (.+) \.\.\. FAILED)$`,
		`^FAIL +(.+ > .+)$`,
		`^(?:[●✕×✗✖]|not ok \d+(?: -)?|\d+\)|\[ +FAILED +\]|\[-\]|\[Fail\]|Failed|X) +(.+?)(?: [(\[]?(?:< )?[\d.]+ ?m?s[)\]]?)?$`,
		`^(?:\[ERROR\] )?(.+?)(?: --|  Time elapsed.*| FAILED$| \*\*\* FAILED| \[FAIL\]$)`,
	} {
		all = append(all, regexp.MustCompile(form))
	}
	return all
})

// testName returns the name of the test that a line reports as failed, or "".
func testName(body []byte) string {
	text := strings.TrimSpace(string(head(body, shapeReach)))
	for _, title := range testTitles() {
		if groups := title.FindStringSubmatch(text); groups != nil {
			name := strings.Join(groups[1:], "")
			return strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
		}
	}
	return ""
}

// A testList is the failed tests of one run.
type testList struct {
	// names has each test once, by the longest name that the runner gives it.
	names []string
	// nameAt has the name for each entry that reports a failed test.
	nameAt map[int]string
	// complete says that no name is missing.
	complete bool
	// added holds the names that are new since the run before, and change says so in words.
	added  map[string]bool
	change string
}

// nameSeparators makes alike the ways in which runners join a file, a class and a test.
var nameSeparators = strings.NewReplacer("::", ".", " > ", ".", " › ", ".")

// failedTests names the tests that failed in a step. Most runners name each twice, once with its file and once without.
// A test of go test gets the line of its package as its owner.
func (p *page) failedTests(s step) testList {
	list := testList{nameAt: map[int]string{}}
	// go test names a package after its tests.
	goPackage := ""
	packageLine := -1
	for i := s.to - 1; i >= s.from && len(list.nameAt) < 2*maxFailedTests; i-- {
		e := &p.entries[i]
		if fields := strings.Split(string(head(e.body, maxTallyBytes)), "\t"); len(fields) > 2 && fields[0] == "FAIL" {
			goPackage = path.Base(fields[1]) + "."
			packageLine = i
		}
		if !e.is(failedTest) {
			continue
		}
		name := testName(e.body)
		if name != "" && strings.HasPrefix(strings.TrimSpace(string(e.body)), "--- FAIL") {
			name = goPackage + name
			e.owner = packageLine
		}
		if name != "" {
			list.nameAt[i] = name
		}
	}
	// longer maps each end of a name, and each parent of a subtest, to the whole name.
	longer := map[string]string{}
	indexes := slices.Sorted(maps.Keys(list.nameAt))
	for _, i := range indexes {
		name := list.nameAt[i]
		key := nameSeparators.Replace(name)
		for at, c := range key {
			switch c {
			case '.':
				longer[key[at+1:]] = name
			case '/':
				longer[key[:at]] = name
			}
		}
	}
	seen := map[string]bool{}
	for _, i := range indexes {
		name := list.nameAt[i]
		if whole, ok := longer[nameSeparators.Replace(name)]; ok {
			list.nameAt[i] = whole
		} else if !seen[name] {
			seen[name] = true
			list.names = append(list.names, name)
		}
	}
	list.complete = p.listsAll(list.names, s)
	return list
}

// listsAll reports that no failed test can be missing from a list, as one may be from the part of a long log that was not kept.
func (p *page) listsAll(names []string, s step) bool {
	if len(names) >= maxFailedTests {
		return false
	}
	if p.whole {
		return true
	}
	at := p.lastTally(s)
	if at < 0 {
		return false
	}
	counted, _ := parseTally(p.entries[at].body)
	return counted.failed == len(names)
}

// compareWith works out which tests did not fail in the run before, and how many of those that did are gone.
func (l *testList) compareWith(before []string) {
	const maxNamed = 5
	if len(before) == 0 {
		return
	}
	added := slices.DeleteFunc(slices.Clone(l.names), func(name string) bool { return slices.Contains(before, name) })
	l.added = map[string]bool{}
	for _, name := range added {
		l.added[name] = true
	}
	same := len(l.names) - len(added)
	news := "none new"
	if len(added) > 0 {
		names := strings.Join(head(added, maxNamed), ", ")
		if len(added) > maxNamed {
			names += ", …"
		}
		news = fmt.Sprintf("%d new: %s", len(added), names)
	}
	l.change = fmt.Sprintf("failed tests since the last run: %d gone, %d the same, %s", len(before)-same, same, news)
}
