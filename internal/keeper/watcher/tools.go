package watcher

// A tool is what evt knows of one watcher. Its patterns are in RE2 syntax. None is
// anchored at the start, since a runner of several tools puts a label there.
type tool struct {
	name string
	// command is its command line in watch mode, and sign a line that only watch mode prints.
	command, sign string
	// begins is the first line of a build. A tool that has none may have continues,
	// a line that shows a build to be under way.
	begins, continues string
	// passes and fails give a build its result. After a line of errors, passes means failure.
	passes, fails, errors string
	// deafFor is for a tool that ignores edits during a build. It is the line that has the build's seconds, as its group.
	deafFor string
	// serves says that it may run a server, and then prints no result while all is well.
	serves bool
}

const (
	// arguments is any number of them, within one shell command.
	arguments = `( [^ ;&|]+)*`
	watchFlag = ` (--watch|-w)` + flagEnd
	flagEnd   = `(=true)?($|[ ;&|"'])`
)

var tools = []tool{
	{
		name:    "tsc",
		command: `(vue-)?ts(c|go)` + arguments + watchFlag,
		sign:    `Starting compilation in watch mode`,
		begins:  `Starting compilation in watch mode|File change detected\. Starting`,
		passes:  `Found 0 errors\. Watching`,
		fails:   `Found [1-9]\d* errors?\. Watching`,
	},
	{
		name:    "vitest",
		command: `vitest( watch| dev|` + arguments + watchFlag + `)`,
		sign:    ` DEV +v\d+\.\d+`,
		begins:  ` DEV +v\d+\.\d+| RERUN  `,
		// It prints this for the file that it ran again, even if another still fails.
		passes: ` PASS +Waiting for file changes`,
		fails:  ` FAIL +(Tests failed\. Watching|.*Waiting for file changes)`,
		errors: ` (Test Files|Tests) +\d+ failed| Errors +\d+ error`,
	},
	{
		name:      "jest",
		command:   `jest` + arguments + ` --watch(All)?` + flagEnd,
		sign:      `Watch Usage($|: Press w)`,
		continues: `(^| )(PASS|FAIL|RUNS) +\S*[./]`,
		passes:    `Ran all test suites|No tests found related to files changed`,
		errors:    `Test Suites: \d+ failed`,
		deafFor:   `Time: +([\d.]+) s`,
	},
	{
		name:    "webpack",
		command: `webpack(-dev-server|(-cli)?( serve| watch|` + arguments + watchFlag + `))`,
		sign:    `\[webpack-dev-server\] Project is running`,
		passes:  `compiled (successfully|with \d+ warnings?)( in \d|$)`,
		fails:   `compiled with \d+ errors?`,
	},
	{
		name:    "vite",
		command: `vite build` + arguments + watchFlag,
		sign:    `(^|[]:|] )build started\.\.\.$`,
		begins:  `build started\.\.\.$`,
		passes:  `built in \d`,
		// Version 5 has no fixed line, so its failed builds stay without a result.
		fails: `Build failed with|error during build`,
	},
	{
		name:    "esbuild",
		command: `esbuild` + arguments + ` --watch(=forever)?` + flagEnd,
		sign:    `\[watch\] (build finished|stopped automatically)`,
		begins:  `\[watch\] build started`,
		passes:  `\[watch\] build finished`,
		errors:  `[✘X] \[ERROR\]`,
	},
	{
		name:    "node",
		command: `node( -[^ ]+)* --watch(-path[= ]|` + flagEnd + `)`,
		sign:    `(Completed|Failed) running '|Restarting '[^']*'$`,
		begins:  `Restarting '`,
		passes:  `Completed running '`,
		fails:   `Failed running '`,
		serves:  true,
	},
	{
		name:    "nodemon",
		command: `nodemon( |$)`,
		sign:    `\[nodemon\] (starting|watching)`,
		begins:  `\[nodemon\] (re)?starting`,
		passes:  `\[nodemon\] clean exit`,
		fails:   `\[nodemon\] app crashed`,
		serves:  true,
	},
	{
		name:    "uvicorn",
		command: `uvicorn` + arguments + ` --reload` + flagEnd,
		sign:    `Will watch for changes in these directories`,
		begins:  `detected changes in .*Reloading\.\.\.`,
		passes:  `Application startup complete\.`,
		// Not any traceback: a healthy server logs one for a request that fails.
		fails:  `Process SpawnProcess-\d+:$|Error loading ASGI app|Application startup failed`,
		serves: true,
	},
}

// commandStart is what may stand before a program's name. It keeps "npm install nodemon" out.
const commandStart = `(^|[;&|"'] *| -[a-z]*c )` +
	`(([^ ]*/)?(env|exec|npm|npx|yarn|pnpm|bunx|uv|poetry|run|node|python[\d.]*) |-[^ ]* |\w+=[^ ]* )*([^ ]*/)?`

// echoedCommand is how npm, pnpm and yarn show the script that they run.
const echoedCommand = `^[>$] `

// labelPattern is what concurrently, turbo, pnpm and compose put before each line of a tool.
const labelPattern = `^(\[(\d+|[\pL@][^] ]*)\] |[\pL@][\w@./-]*[: ][\w:-]+: |\pL[\w.-]* +\| )`
