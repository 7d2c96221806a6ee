//go:build realtools

package tests

import (
	"testing"
)

func TestRealServers(t *testing.T) {
	const app = "async def app(scope, receive, send):\n    await send({'type': 'http.response.start', 'status': 200})\n    await send({'type': 'http.response.body'})\n"
	for name, c := range map[string]struct{ command, file, healthy, broken, advice, cause string }{
		"vite":    {"vite --host 127.0.0.1 --strictPort --port", "vite.config.mjs", "export default {}", "import 'nope'", "evt check web", "nope"},
		"uvicorn": {"uvicorn a:app --reload --lifespan off --port", "a.py", app, "import nope\n" + app, "evt check web", "No module named 'nope'"},
	} {
		serve := func(b *box, port, job string) result {
			return b.job(c.command+" "+port, "--name", job, "--http", "http://localhost:"+port+"/").wait()
		}
		t.Run(name+" is ready, and then an old server", func(t *testing.T) {
			b := newBox(t)
			b.need(name)
			port := b.freePort()
			b.write(c.file, c.healthy)
			b.write("index.html", "hello")
			serve(b, port, "web").is("DONE", 0).has("answers", c.advice)
			serve(b, port, "second").is("UNKNOWN", 3).has("not started")
			b.run("stop", "web").is("DONE", 0)
			b.run("wait", "--port", port, "-t", "0.3").is("EXPIRED", 124).has("connection refused")
		})
		t.Run(name+" cannot load", func(t *testing.T) {
			b := newBox(t)
			b.need(name)
			b.write(c.file, c.broken)
			serve(b, b.freePort(), "web").is("FAILED", 1).has(c.cause)
			b.run("stop", "web")
		})
	}
}
