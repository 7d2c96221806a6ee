package citest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An exchange is one request about a repository.
type exchange struct {
	view
	hub *Hub
	w   http.ResponseWriter
	r   *http.Request
}

// routes has what follows /repos/OWNER/NAME.
var routes = map[string]func(exchange){
	"":                              exchange.repository,
	"/pulls":                        exchange.pulls,
	"/pulls/{id}":                   exchange.pull,
	"/branches/main":                exchange.protection,
	"/rules/branches/main":          func(e exchange) { e.list("", e.ruleObjects()) },
	"/commits/{ref...}":             exchange.commit,
	"/commits/{sha}/check-runs":     func(e exchange) { e.list("check_runs", e.checkRunObjects(e.r.PathValue("sha"))) },
	"/commits/{sha}/status":         func(e exchange) { e.list("statuses", e.statusObjects(e.r.PathValue("sha"))) },
	"/actions/runs":                 exchange.runs,
	"/actions/runs/{id}":            exchange.run,
	"/actions/runs/{id}/jobs":       exchange.jobs,
	"/actions/jobs/{id}/logs":       exchange.logRedirect,
	"/actions/jobs/{id}/stored-log": exchange.log,
	"/check-runs/{id}/annotations":  exchange.annotations,
}

func (e exchange) id() int {
	id, _ := strconv.Atoi(e.r.PathValue("id"))
	return id
}

func (e exchange) send(value any) {
	body, _ := json.Marshal(value)
	etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
	if e.r.Header.Get("If-None-Match") == etag {
		e.hub.refund()
		e.w.Header().Del("Link")
		e.w.WriteHeader(http.StatusNotModified)
		return
	}
	e.w.Header().Set("ETag", etag)
	_, _ = e.w.Write(body)
}

func (e exchange) refuse(status int, message string) {
	e.w.WriteHeader(status)
	_ = json.NewEncoder(e.w).Encode(object{"message": message})
}

func (e exchange) notFound() { e.refuse(http.StatusNotFound, "Not Found") }

// list sends one page, under a key or as a bare array.
func (e exchange) list(key string, all []object) {
	query := e.r.URL.Query()
	size, _ := strconv.Atoi(cmp.Or(query.Get("per_page"), "30"))
	number, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	size = min(size, 100)
	page := append([]object{}, all[min((number-1)*size, len(all)):min(number*size, len(all))]...)
	if number*size < len(all) {
		query.Set("page", fmt.Sprint(number+1))
		e.w.Header().Set("Link", fmt.Sprintf(`<http://api.%s%s?%s>; rel="next"`, Host, e.r.URL.Path, query.Encode()))
	}
	if key == "" {
		e.send(page)
		return
	}
	e.send(object{"total_count": len(all), key: page})
}

func (e exchange) repository() {
	o := repositoryObject(e.Name)
	if e.Parent != "" {
		o["parent"] = repositoryObject(e.Parent)
	}
	e.send(o)
}

func (e exchange) pulls() {
	var open []object
	for _, p := range e.Pulls {
		owner, _, _ := strings.Cut(cmp.Or(p.Fork, e.Name), "/")
		if !p.Closed && e.r.URL.Query().Get("head") == owner+":"+p.Branch {
			open = append(open, object{"number": p.Number, "state": "open"})
		}
	}
	e.list("", open)
}

func (e exchange) pull() {
	i := slices.IndexFunc(e.Pulls, func(p Pull) bool { return p.Number == e.id() })
	if i < 0 {
		e.notFound()
		return
	}
	e.send(e.pullObject(e.Pulls[i]))
}

func (e exchange) protection() {
	e.send(object{"protection": object{"required_status_checks": object{"enforcement_level": "everyone", "contexts": e.Protection}}})
}

func (e exchange) commit() {
	ref := e.r.PathValue("ref")
	branch, isBranch := strings.CutPrefix(ref, "heads/")
	for _, sha := range slices.AppendSeq(slices.Clone(e.Commits), maps.Values(e.Branches)) {
		if isBranch && sha == e.Branches[branch] || !isBranch && strings.HasPrefix(sha, ref) {
			e.send(object{"sha": sha, "commit": object{"message": e.Message}})
			return
		}
	}
	e.refuse(http.StatusUnprocessableEntity, "No commit found for SHA: "+ref)
}

func (e exchange) runs() {
	sha := e.r.URL.Query().Get("head_sha")
	var runs []object
	for _, r := range slices.Backward(e.Checks[sha].Runs) {
		runs = append(runs, e.runObject(sha, r))
	}
	e.list("workflow_runs", runs)
}

func (e exchange) run() {
	sha, run, found := e.findRun(e.id())
	if !found {
		e.notFound()
		return
	}
	e.send(e.runObject(sha, run))
}

func (e exchange) jobs() {
	_, run, _ := e.findRun(e.id())
	e.list("jobs", e.jobObjects(run))
}

func (e exchange) annotations() {
	job, _ := e.findJob(e.id())
	annotations := []object{{"annotation_level": "warning", "path": ".github", "message": "An action is deprecated."}}
	if job.Text != "" {
		annotations = append(annotations, object{"annotation_level": "failure", "path": ".github", "start_line": 1, "message": job.Text})
	}
	e.list("", annotations)
}

func (e exchange) logRedirect() {
	job, found := e.findJob(e.id())
	switch {
	case !found:
		e.notFound()
	case job.LogStatus != 0:
		e.refuse(job.LogStatus, http.StatusText(job.LogStatus))
	default:
		http.Redirect(e.w, e.r, "stored-log", http.StatusFound)
	}
}

func (e exchange) log() {
	job, _ := e.findJob(e.id())
	e.w.Header().Set("Content-Type", "text/plain")
	if job.LogFile != "" {
		http.ServeFile(e.w, e.r, job.LogFile)
		return
	}
	fmt.Fprint(e.w, Log)
}

func (e exchange) fail() {
	header := e.w.Header()
	switch e.Fault {
	case BadGateway:
		http.Error(e.w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
	case HangUp:
		panic(http.ErrAbortHandler)
	case CutShort:
		header.Set("Content-Length", "1000")
		fmt.Fprint(e.w, "{}")
	case LoginPage:
		header.Set("Content-Type", "text/html")
		fmt.Fprint(e.w, "<h1>Welcome to the hotel's network</h1>")
	case BadToken:
		e.refuse(http.StatusUnauthorized, "Bad credentials")
	case NeedsSSO:
		header.Set("X-GitHub-SSO", "required; url=http://"+Host+"/orgs/acme/sso")
		e.refuse(http.StatusForbidden, "Resource protected by organization SAML enforcement.")
	case NotFound:
		e.notFound()
	case Forbidden:
		e.refuse(http.StatusForbidden, "Resource not accessible by personal access token")
	case HourlyLimit:
		header.Set("X-RateLimit-Remaining", "0")
		header.Set("X-RateLimit-Reset", fmt.Sprint(e.hub.now().Add(LimitTime).Unix()))
		e.refuse(http.StatusForbidden, "API rate limit exceeded")
	case BurstLimit:
		header.Set("Retry-After", fmt.Sprint(int(LimitTime/time.Second)))
		e.refuse(http.StatusTooManyRequests, "You have exceeded a secondary rate limit")
	case BareLimit:
		e.refuse(http.StatusForbidden, "You have exceeded a secondary rate limit")
	}
}
