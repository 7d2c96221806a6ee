package argv

import (
	"strings"
	"testing"
)

func TestWholeAndAll(t *testing.T) {
	for script, want := range map[string]struct{ whole, all string }{
		`tsc -w`: {"tsc -w", "tsc"},
		`A=1 env -u B C=2 ./bin/tsc -w >log 2>&1`: {"./bin/tsc -w", "tsc"},
		`npx --yes -w app tsc`:                    {"tsc", "tsc"},
		`npm exec -- vitest`:                      {"vitest", "vitest"},
		`npm run webpack -w app`:                  {"npm run webpack -w app", "npm"},
		`uv run python3.12 -m uvicorn a:app`:      {"uvicorn a:app", "uvicorn"},
		`timeout -k 5 60 sshpass -p x ssh gpu1`:   {"ssh gpu1", "ssh"},
		`bash -o pipefail -ec 'exec ssh "$HOST"'`: {"ssh $", "ssh"},
		`nodemon --exec "a && b"`:                 {"nodemon --exec a && b", "nodemon"},
		`sh -c 'cd web && tsc -w'`:                {"", "cd tsc"},
		`tsc -w &`:                                {"", "tsc"},
		`echo ssh | cat; x=$(ssh a)`:              {"", "echo cat ssh"},
		`sh build.sh`:                             {"sh build.sh", "sh"},
		`timeout`:                                 {"", ""},
		`echo 'unclosed`:                          {"", ""},
	} {
		command := []string{"sh", "-c", script}
		var programs []string
		for _, found := range All(command) {
			programs = append(programs, Program(found))
		}
		whole := strings.Join(Whole(command), " ")
		if all := strings.Join(programs, " "); whole != want.whole || all != want.all {
			t.Errorf("%s: got %q and %q, want %+v", script, whole, all, want)
		}
	}
}
