package citest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Hub is the API. It is gh's proxy too, and forwards nothing, so gh can reach no other host.
type Hub struct {
	*httptest.Server
	now func() time.Time

	mu    sync.Mutex
	views map[string]view
	paths []string
	spent int
}

// Start serves until Close. now is GitHub's clock.
func Start(now func() time.Time) *Hub {
	h := &Hub{now: now, views: map[string]view{}}
	mux := http.NewServeMux()
	for pattern, serve := range routes {
		mux.HandleFunc("GET /repos/{owner}/{name}"+pattern, func(w http.ResponseWriter, r *http.Request) {
			h.serve(w, r, r.PathValue("owner")+"/"+r.PathValue("name"), serve)
		})
	}
	mux.HandleFunc("POST /graphql", h.serveRepoView)
	h.Server = httptest.NewServer(mux)
	return h
}

// Environment points gh at the Hub, with a made-up token and home as its folder.
func (h *Hub) Environment(home string) []string {
	return []string{
		"HOME=" + home, "GH_CONFIG_DIR=" + home + "/gh", "GH_HOST=" + Host, "GH_TOKEN=made-up", "GH_TELEMETRY=0", "DO_NOT_TRACK=1",
		"HTTP_PROXY=" + h.URL, "HTTPS_PROXY=" + h.URL, "NO_PROXY=", "no_proxy=",
	}
}

// Set adds repositories, or changes them.
func (h *Hub) Set(repos ...Repo) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, repo := range repos {
		h.views[repo.Name] = view{repo, h.now().Add(-repo.Age)}
	}
}

// Asked counts the requests whose path ends so.
func (h *Hub) Asked(ending string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(h.paths), func(path string) bool { return !strings.HasSuffix(path, ending) }))
}

// Spent is how much of the rate limit has been used.
func (h *Hub) Spent() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.spent
}

func (h *Hub) refund() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.spent--
}

func (h *Hub) serve(w http.ResponseWriter, r *http.Request, repo string, serve func(exchange)) {
	h.mu.Lock()
	v, found := h.views[repo]
	h.paths = append(h.paths, r.URL.Path)
	h.spent++
	h.mu.Unlock()

	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("Date", h.now().UTC().Format(http.TimeFormat))
	e := exchange{view: v, hub: h, w: w, r: r}
	switch {
	case !found:
		e.notFound()
	case v.Fault != 0 && strings.Contains(r.URL.Path, v.FaultAt):
		e.fail()
	default:
		serve(e)
	}
}

// serveRepoView answers the one query of gh repo view.
func (h *Hub) serveRepoView(w http.ResponseWriter, r *http.Request) {
	var query struct{ Variables struct{ Owner, Name string } }
	_ = json.NewDecoder(r.Body).Decode(&query)
	repo := query.Variables.Owner + "/" + query.Variables.Name
	h.serve(w, r, repo, func(e exchange) {
		e.send(object{"data": object{"repository": object{"url": fmt.Sprintf("http://%s/%s", Host, repo)}}})
	})
}
