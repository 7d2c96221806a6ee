package tests

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestTheMapOfThePackagesIsTrue(t *testing.T) {
	b := newBox(t)
	list := exec.Command("go", "list", "-f", `{{.Name}} {{.ImportPath}} {{join .Deps " "}}`, "./internal/...")
	list.Dir = root
	output, err := list.Output()
	b.must(err)
	lower := regexp.MustCompile(`^evt/internal/(text|sys|record|keeper)`)
	upper := regexp.MustCompile(`evt/internal/(watch|cli)\S*`)
	paths := map[string]string{}
	for row := range strings.Lines(string(output)) {
		fields := strings.Fields(row)
		name, path := fields[0], fields[1]
		if other := paths[name]; other != "" {
			t.Errorf("%s and %s share a name", path, other)
		}
		paths[name] = path
		if !strings.Contains(b.project("docs/architecture.md"), "`"+name+"`") {
			t.Errorf("the map lacks %s", path)
		}
		if lower.MatchString(path) && upper.MatchString(row) {
			t.Errorf("%s imports %s", path, upper.FindString(row))
		}
	}
}
