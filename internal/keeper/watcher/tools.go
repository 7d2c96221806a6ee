package watcher

// A tool is what evt knows of one watcher. Its patterns are in RE2 syntax. None is
// anchored at the start, since a runner of several tools puts a label there.
type tool struct {
	name string
	// programs start it in watch mode if watches matches their arguments, each of which has a space before it.
	programs []string
	watches  string
	// always is a program that starts it in watch mode with any arguments.
	always string
	// sign is a line that only watch mode prints.
	sign string
	// begins is the first line of a build. A tool that has none may have continues,
	// a line that shows a build to be under way.
	begins, continues string
	// passes and fails give a build its result. After a line of errors, passes means failure.
	passes, fails, errors string
	// took is for a tool with no begin line. It has a build's duration as a number and a unit, in two groups.
	took string
	// reads has the extensions of its sources.
	reads string
	// serves says that it may run a server, and then prints no result while all is well.
	serves bool
}

const (
	watchFlag = ` (--watch|-w)` + flagEnd
	flagEnd   = `(=true)?( |$)`

	scripts    = ".js .jsx .mjs .cjs .ts .tsx .mts .cts "
	components = ".vue .svelte "
	styles     = ".css .scss .less "
)

var tools = []tool{
	{
		name:     "tsc",
		programs: []string{"tsc", "vue-tsc", "tsgo"},
		watches:  watchFlag,
		sign:     `Starting compilation in watch mode`,
		begins:   `Starting compilation in watch mode|File change detected\. Starting`,
		passes:   `Found 0 errors\. Watching`,
		fails:    `Found [1-9]\d* errors?\. Watching`,
		reads:    ".ts .tsx .mts .cts",
	},
	{
		name:     "vitest",
		programs: []string{"vitest"},
		watches:  `^ (watch|dev)( |$)|` + watchFlag,
		sign:     ` DEV +v\d+\.\d+`,
		begins:   ` DEV +v\d+\.\d+| RERUN  `,
		// It prints this for the file that it ran again, even if another still fails.
		passes: ` PASS +Waiting for file changes`,
		fails:  ` FAIL +(Tests failed\. Watching|.*Waiting for file changes)`,
		errors: ` (Test Files|Tests) +\d+ failed| Errors +\d+ error`,
		reads:  scripts + components,
	},
	{
		name:      "jest",
		programs:  []string{"jest"},
		watches:   ` --watch(All)?` + flagEnd,
		sign:      `Watch Usage($|: Press w)`,
		continues: `(^| )(PASS|FAIL|RUNS) +\S*[./]`,
		passes:    `Ran all test suites|No tests found related to files changed`,
		errors:    `Test Suites: \d+ failed`,
		took:      `Time: +([\d.]+) (m?s)`,
		reads:     scripts + components,
	},
	{
		name:     "webpack",
		programs: []string{"webpack", "webpack-cli"},
		always:   "webpack-dev-server",
		watches:  `^ (serve|watch)( |$)|` + watchFlag,
		sign:     `\[webpack-dev-server\] Project is running`,
		passes:   `compiled (successfully|with \d+ warnings?)( in \d|$)`,
		fails:    `compiled with \d+ errors?`,
		took:     `compiled .* in (\d+) (ms)`,
		reads:    scripts + components + styles,
	},
	{
		name:     "vite",
		programs: []string{"vite"},
		watches:  `^ build.*` + watchFlag,
		sign:     `(^|[]:|] )build started\.\.\.$`,
		begins:   `build started\.\.\.$`,
		passes:   `built in \d`,
		// Version 5 has no fixed line, so its failed builds stay without a result.
		fails: `Build failed with|error during build`,
		reads: scripts + components + styles,
	},
	{
		name:     "esbuild",
		programs: []string{"esbuild"},
		watches:  ` --watch(=forever)?` + flagEnd,
		sign:     `\[watch\] (build finished|stopped automatically)`,
		begins:   `\[watch\] build started`,
		passes:   `\[watch\] build finished`,
		errors:   `[✘X] \[ERROR\]`,
		reads:    scripts + styles,
	},
	{
		name:     "node",
		programs: []string{"node"},
		watches:  `^( -[^ ]+)* --watch(-path[= ]|` + flagEnd + `)`,
		sign:     `(Completed|Failed) running '|Restarting '[^']*'$`,
		begins:   `Restarting '`,
		passes:   `Completed running '`,
		fails:    `Failed running '`,
		reads:    scripts,
		serves:   true,
	},
	{
		name:   "nodemon",
		always: "nodemon",
		sign:   `\[nodemon\] (starting|watching)`,
		begins: `\[nodemon\] (re)?starting`,
		passes: `\[nodemon\] clean exit`,
		fails:  `\[nodemon\] app crashed`,
		reads:  ".js .mjs .cjs",
		serves: true,
	},
	{
		name:     "uvicorn",
		programs: []string{"uvicorn"},
		watches:  ` --reload` + flagEnd,
		sign:     `Will watch for changes in these directories`,
		begins:   `detected changes in .*Reloading\.\.\.`,
		passes:   `Application startup complete\.`,
		// Not any traceback: a healthy server logs one for a request that fails.
		fails:  `Process SpawnProcess-\d+:$|Error loading ASGI app|Application startup failed`,
		reads:  ".py",
		serves: true,
	},
}

// labelPattern is what concurrently, turbo, pnpm and compose put before each line of a tool.
const labelPattern = `^(\[(\d+|[\pL@][^] ]*)\] |[\pL@][\w@./-]*[: ][\w:-]+: |\pL[\w.-]* +\| )`
