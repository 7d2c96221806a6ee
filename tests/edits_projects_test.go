//go:build realtools

package tests

// A watchedProject has one source file that is edited. Its texts have MARK, which differs
// with each edit, and may have SLOW. PORT stands for a free port, in a server's command and files.
type watchedProject struct {
	// once is the tool's command for a single build.
	watch, once string
	files       map[string]string
	source      string
	good, slow  string
	// syntax does not parse. Each of runtime does, and then fails.
	syntax  string
	runtime []string
	// inBrowser is the one of runtime that fails only where a browser runs the page.
	inBrowser string
}

const (
	busyScript = "for (const end = Date.now() + 2000; Date.now() < end;);"
	slowPython = "import time; time.sleep(2)"
	slowPlugin = "if (code.includes('slow')) { " + busyScript + " }"
	badScript  = "const a = 1 MARK"
	badPython  = "a = 1 MARK"
	viteConfig = "export default {plugins: [{name: 'wait', enforce: 'pre', transform(code, id) { if (id.includes('/a.')) " + slowPlugin + " }}]}"
)

func pageWith(script string) string { return `<script type="module" src="` + script + `"></script>` }

// A testRunner's slow test is silent and uses no CPU.
func testRunner(watch, once string, files map[string]string) watchedProject {
	return watchedProject{
		watch: watch, once: once, files: files,
		source:  "a.test.js",
		good:    "it('a', async () => { SLOW expect('MARK').toBe('MARK') })",
		slow:    "await new Promise(r => setTimeout(r, 2000));",
		syntax:  badScript,
		runtime: []string{"it('a', async () => { SLOW expect('MARK').toBe('') })", "it('a', async () => { SLOW MARK() })"},
	}
}

func bundler(watch, once string, files map[string]string) watchedProject {
	return watchedProject{
		watch: watch, once: once, files: files,
		source:  "a.js",
		good:    "console.log('MARK') // SLOW",
		slow:    "slow",
		syntax:  badScript,
		runtime: []string{"import './MARK.js' // SLOW"},
	}
}

func nodeServer(watch, extension string) watchedProject {
	server := "import http from 'node:http'\nimport {page} from './page" + extension + "'\n" +
		"http.createServer((request, response) => response.end(page())).listen(PORT, '127.0.0.1', () => console.log('listening'))\n"
	return watchedProject{
		watch:   watch,
		files:   map[string]string{"package.json": `{"type": "module"}`, "server" + extension: server},
		source:  "page" + extension,
		good:    "SLOW\nexport const page = () => 'MARK'",
		slow:    busyScript,
		syntax:  badScript,
		runtime: []string{"SLOW\nMARK()\nexport const page = () => ''", "SLOW\nexport const page = () => MARK()"},
	}
}

func pythonServer(watch string, files map[string]string) watchedProject {
	return watchedProject{
		watch: watch, files: files,
		source:  "page.py",
		good:    "SLOW\ndef text():\n    return 'MARK'",
		slow:    slowPython,
		syntax:  badPython,
		runtime: []string{"SLOW\nMARK()\ndef text():\n    return ''", "SLOW\ndef text():\n    return MARK()"},
	}
}

const asgiApp = `import page
async def app(scope, receive, send):
    if scope['type'] != 'http':
        return
    body = page.text().encode()
    await send({'type': 'http.response.start', 'status': 200, 'headers': []})
    await send({'type': 'http.response.body', 'body': body})
`

const flaskApp = `import flask, page
app = flask.Flask(__name__)
app.get('/')(lambda: page.text())
`

const bottleApp = `import bottle, page
app = bottle.Bottle()
app.get('/')(lambda: page.text())
`

const djangoURLs = `from django.http import HttpResponse
from django.urls import path
import page
urlpatterns = [path('', lambda request: HttpResponse(page.text()))]
`

const goServer = `package main

import "net/http"

func main() {
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { w.Write([]byte(page())) })
	panic(http.ListenAndServe("127.0.0.1:PORT", nil))
}
`

var watchedProjects = map[string]watchedProject{
	"tsc": {
		watch: "tsc --watch --noEmit", once: "tsc --noEmit",
		files:  map[string]string{"tsconfig.json": `{"compilerOptions": {"lib": ["es5"], "types": []}}`},
		source: "a.ts", good: "let MARK = 1", syntax: badScript, runtime: []string{"MARK()"},
	},
	"vitest": testRunner("vitest --watch --globals", "vitest run --globals", nil),
	"jest": testRunner("npm run watch", "jest", map[string]string{
		"package.json": `{"scripts": {"watch": "jest --watchAll"}}`,
		".npmrc":       "update-notifier=false",
	}),
	"webpack": bundler("webpack --watch", "webpack", map[string]string{
		"webpack.config.js": "module.exports = {mode: 'development', entry: './a.js', module: {rules: [{test: /a.js$/, use: './loader.js'}]}}",
		"loader.js":         "module.exports = code => { " + slowPlugin + " return code }",
	}),
	"vite-build": bundler("vite build --watch", "vite build", map[string]string{"index.html": pageWith("/a.js"), "vite.config.mjs": viteConfig}),
	"esbuild":    bundler("esbuild a.js --bundle --outdir=out --watch=forever", "esbuild a.js --bundle --outdir=out", nil),
	"node-script": {
		watch: "node --watch a.js", once: "node a.js",
		source: "a.js", good: "SLOW console.log('MARK')", slow: busyScript, syntax: badScript, runtime: []string{"SLOW MARK()"},
	},

	"vite": {
		watch:  "vite --host 127.0.0.1 --strictPort --port PORT",
		files:  map[string]string{"index.html": pageWith("/a.ts"), "vite.config.mjs": viteConfig, "package.json": "{}"},
		source: "a.ts", good: "console.log('MARK') // SLOW", slow: "slow", syntax: badScript,
		runtime: []string{"import './MARK.js' // SLOW", "MARK() // SLOW"}, inBrowser: "MARK() // SLOW",
	},
	"next": {
		watch: "next dev --hostname 127.0.0.1 --port PORT",
		files: map[string]string{
			"package.json":    "{}",
			"next.config.mjs": "export default {turbopack: {root: '/'}}",
			"app/layout.js":   "export default function Layout({children}) { return <html><body>{children}</body></html> }",
		},
		source: "app/page.js", good: "SLOW\nexport default function Page() { return <p>MARK</p> }", slow: busyScript, syntax: badScript,
		runtime: []string{"SLOW\nexport default function Page() { return <p>{MARK()}</p> }", "import './MARK.js'\nexport default function Page() { return <p/> }"},
	},
	"astro": {
		watch:  "astro dev --host 127.0.0.1 --port PORT",
		files:  map[string]string{"package.json": `{"type": "module"}`},
		source: "src/pages/index.astro", good: "---\nSLOW\n---\n<p>MARK</p>", slow: busyScript, syntax: "---\n" + badScript + "\n---\n<p/>",
		runtime: []string{"---\nSLOW\nMARK()\n---\n<p/>", "---\nimport './MARK.js'\n---\n<p/>"},
	},
	"django": pythonServer("django-admin runserver 127.0.0.1:PORT --settings settings --pythonpath .", map[string]string{
		"settings.py": "DEBUG = True\nSECRET_KEY = 'x'\nROOT_URLCONF = 'urls'\n",
		"urls.py":     djangoURLs,
	}),
	"flask":   pythonServer("flask run --debug --port PORT", map[string]string{"app.py": flaskApp}),
	"uvicorn": pythonServer("uvicorn app:app --reload --port PORT", map[string]string{"app.py": asgiApp}),
	"air": {
		watch:  "air",
		files:  map[string]string{"go.mod": "module site\n\ngo 1.22\n", "main.go": goServer},
		source: "page.go", good: "package main\n\nfunc page() string { return \"MARK\" }", syntax: "package main\n\nvar a = 1 MARK",
		runtime: []string{"package main\n\nfunc page() string { panic(\"MARK\") }", "package main\n\nfunc init() { panic(\"MARK\") }\n\nfunc page() string { return \"\" }"},
	},
	"gunicorn":  pythonServer("gunicorn app:app --reload --bind 127.0.0.1:PORT", map[string]string{"app.py": flaskApp}),
	"deno":      nodeServer("env DENO_NO_UPDATE_CHECK=1 deno run --allow-net=127.0.0.1 --watch server.ts", ".ts"),
	"hypercorn": pythonServer("hypercorn app:app --reload --bind 127.0.0.1:PORT", map[string]string{"app.py": asgiApp}),
	"bun":       nodeServer("env DO_NOT_TRACK=1 bun --no-install --watch server.ts", ".ts"),
	"bottle":    pythonServer("bottle --reload --bind 127.0.0.1:PORT app:app", map[string]string{"app.py": bottleApp}),
	"tsx":       nodeServer("tsx watch server.ts", ".ts"),
	"node":      nodeServer("node --watch server.js", ".js"),
	"nodemon":   nodeServer("nodemon --no-update-notifier server.js", ".js"),
	"watchexec": nodeServer("watchexec --restart --exts js -- node server.js", ".js"),
}
