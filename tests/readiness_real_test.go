//go:build realtools

package tests

import (
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestReadyWithRedis(t *testing.T) {
	b := newBox(t)
	port := b.freePort()
	ping := b.need("redis-cli") + " -p " + port + " ping | grep -q PONG"
	// It listens from the start, but takes two seconds to load these keys.
	redis := []string{b.need("redis-server"), "--bind", "127.0.0.1", "--port", port, "--enable-debug-command", "local",
		"--key-load-delay", "10000", "--loading-process-events-interval-bytes", "1024", "--rdbcompression", "no"}
	start := func() result {
		return b.run(append([]string{"run", "--name", "cache", "--ready", ping, "--"}, redis...)...)
	}
	start().is("DONE", 0).has("redis-cli succeeds")
	b.bash("redis-cli -p " + port + " debug populate 200 key 1000 && redis-cli -p " + port + " save").has("OK\nOK\n")
	b.run("stop", "cache").is("DONE", 0)

	start().is("DONE", 0)
	b.bash("redis-cli -p " + port + " dbsize").shows("200\n")
	b.run("run", "--ready", ping, "--", "true").is("UNKNOWN", 3).has("already")
	b.run("stop", "cache").is("DONE", 0)
}

func TestReadyWithPostgreSQL(t *testing.T) {
	b := newBox(t)
	port := b.freePort()
	var asUser string
	if os.Getuid() == 0 {
		// PostgreSQL refuses to run as root.
		asUser = b.need("setpriv") + " --reuid nobody --regid nogroup --clear-groups "
		b.must(os.Chmod(b.dir, 0o777))
	}
	bin := strings.TrimSpace(b.bash("ls -d /usr/lib/postgresql/*/bin | tail -n 1").stdout) + "/"
	script := asUser + b.need(bin+"initdb") + " --no-sync --auth trust --username evt data && exec " +
		asUser + bin + "postgres -D data -h 127.0.0.1 -k '' -p " + port
	b.run("run", "--name", "db", "--ready", bin+"pg_isready -h 127.0.0.1 -p "+port, "--", "sh", "-c", script).is("DONE", 0).has("pg_isready succeeds")
	b.bash(bin + "psql -h 127.0.0.1 -p " + port + " -U evt -Atc 'select 6 * 7' postgres").shows("42\n")
	b.run("stop", "db").is("DONE", 0)
	b.run("wait", "--ready", bin+"pg_isready -h 127.0.0.1 -p "+port, "-t", "3").is("EXPIRED", 124).has("no response")
}

func TestALasting401IsUnknownAndNamesReady(t *testing.T) {
	b := newBox(t)
	server := b.serveHTTP(func(w http.ResponseWriter, _ *http.Request) {
		if b.read("open") == "" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	b.run("run", "--name", "api", "--kill", "--http", server.URL, "--", "sleep", "600").is("UNKNOWN", 3).has("HTTP 401", "--ready", "the job goes on")
	b.write("open", "yes")
	b.run("wait", "api").is("DONE", 0)
}

func TestADeniedLoopbackIsUnknownAtOnce(t *testing.T) {
	b := newBox(t)
	b.needLinux()
	b.needRoot("a network namespace")
	// The new namespace's loopback is down.
	isolated := b.need("unshare") + " --net evt "
	b.bash(isolated+"wait --port 5432").is("UNKNOWN", 3).has("sandbox", "port 5432")
	b.bash(isolated+"run --http http://localhost:3000/ -- sleep 600").is("UNKNOWN", 3).has("sandbox")
}
