//go:build realtools

package tests

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// github is a mock API for the real gh. Each probe gets the next state, and the
// last one stays. A state lists its checks by status or conclusion.
type github struct {
	mu     sync.Mutex
	states []string
	served int
}

const badGateway, noChecks = "502", ""

func (g *github) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	query, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	switch {
	case strings.Contains(string(query), "PullRequestByNumber"):
		fmt.Fprint(w, `{"data":{"repository":{"pullRequest":{"id":"PR_1","number":7,"headRefName":"fix"}}}}`)
	case !strings.Contains(string(query), "PullRequestStatusChecks"):
		fmt.Fprint(w, `{"data":{}}`)
	default:
		state := g.states[min(g.served, len(g.states)-1)]
		if g.served++; state == badGateway {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		var checks []string
		for i, word := range strings.Fields(state) {
			status := "COMPLETED"
			if word == "QUEUED" || word == "IN_PROGRESS" {
				status, word = word, ""
			}
			checks = append(checks, fmt.Sprintf(`{"__typename":"CheckRun","name":"check-%d","status":%q,"conclusion":%q}`, i, status, word))
		}
		fmt.Fprintf(w, `{"data":{"node":{"statusCheckRollup":{"nodes":[{"commit":{"statusCheckRollup":{"contexts":{"nodes":[%s]}}}}]}}}}`, strings.Join(checks, ","))
	}
}

func TestPullRequestChecksWithTheRealGH(t *testing.T) {
	ways := map[string]func(b *box, grace string) *running{
		"the script": func(b *box, grace string) *running {
			return b.script("watch-pr.sh", "7", "--every", "1ms", "--grace", grace)
		},
		"the skill": func(b *box, grace string) *running {
			command := regexp.MustCompile("evt poll [^`\n]* -- gh pr checks 7[^`\n]*").FindString(b.run("skill").stdout)
			// Here it must run in the foreground.
			command = regexp.MustCompile(` -d\b| --name \S+`).ReplaceAllString(command, "")
			return b.shell(strings.Replace(command, " -- ", " --every 1ms --grace "+grace+" -- ", 1))
		},
	}
	for name, c := range map[string]struct {
		states  []string
		grace   string
		verdict string
		exit    int
		shows   string
		probes  int
	}{
		"green at last":    {[]string{noChecks, "SUCCESS", "SUCCESS", "SUCCESS QUEUED", badGateway, "SUCCESS IN_PROGRESS", "SUCCESS SKIPPED"}, "5m", "DONE", 0, "pass", 9},
		"fast check first": {[]string{"SUCCESS", "SUCCESS IN_PROGRESS", "SUCCESS FAILURE"}, "5m", "FAILED", 1, "fail FAILURE check-1", 3},
		"cancelled":        {[]string{"IN_PROGRESS", "CANCELLED"}, "5m", "FAILED", 1, "CANCELLED", 2},
		"never started":    {[]string{"STARTUP_FAILURE"}, "5m", "FAILED", 1, "STARTUP_FAILURE", 1},
		"stale":            {[]string{"SUCCESS STALE"}, "5m", "FAILED", 1, "STALE", 1},
		"outage":           {[]string{"IN_PROGRESS", badGateway}, "1ms", "UNKNOWN", 3, "502", 3},
		"no checks":        {[]string{noChecks}, "1ms", "UNKNOWN", 3, "no checks", 2},
	} {
		for how, start := range ways {
			t.Run(name+" by "+how, func(t *testing.T) {
				b := newBox(t)
				b.need("gh")
				listener, err := net.Listen("unix", b.path("api.sock"))
				b.must(err)
				api := &github{states: c.states}
				server := &http.Server{Handler: api, ReadHeaderTimeout: patience}
				go server.Serve(listener) //nolint:errcheck // It ends when closed.
				defer server.Close()
				b.write("gh/config.yml", "version: 1\nhttp_unix_socket: "+b.path("api.sock")+"\n")
				b.env = append(b.env, "HOME="+b.dir, "GH_CONFIG_DIR="+b.path("gh"), "GH_TOKEN=unused", "GH_REPO=example/project",
					"GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false", "DO_NOT_TRACK=1")
				start(b, c.grace).wait().is(c.verdict, c.exit).has(c.shows)
				api.mu.Lock()
				defer api.mu.Unlock()
				if api.served != c.probes {
					t.Errorf("the verdict came after %d probes, want %d", api.served, c.probes)
				}
			})
		}
	}
}
