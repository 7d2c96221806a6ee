package cause

import "sync"

// patterns are alternatives for the body of a line: ^ stands after its prefixes.
type patterns []string

const (
	pythonHeaderText = "Traceback (most recent call last):"
	pythonHeaderLine = `Traceback \(most recent call last\):`
	// errorName is the class of an exception in most languages.
	errorName = `([\w$]+\.)*[\w$]*(Error|Exception)`
	// exitStatus is any number but 0 and those of HTTP's errors.
	exitStatus = `([1-9]\d?|[12]\d\d|[1-9]\d{3,})\b`
)

// formatTable is all that evt knows of logs, one entry for each. To teach it one,
// add an entry; the searches for hints are derived from this table. A rule
// that many tools share belongs under "any tool".
var formatTable = sync.OnceValue(func() map[string]map[shape]patterns {
	return map[string]map[shape]patterns{
		"Python": {
			crash:         {pythonHeaderLine, `Fatal Python error: `, `^Exception in thread .*:$`},
			possibleCrash: {`^\s*File ".+", line \d+$`},
			pythonHeader:  {pythonHeaderLine},
			pythonFrame:   {`^[\s|]*File ".+", line \d+(, in .+)?$`},
			pythonMessage: {`^\s*[\w.]*[a-z][\w.]*(:|$)`},
			pythonTerse: {
				`^\s*[\w.]+(: \S*)?$`,
				`^\s*(Key|Index|Name|Attribute|ZeroDivision|ModuleNotFound|UnboundLocal|Recursion|Syntax|Indentation)Error: `, `: \[Errno \d+\] `,
			},
			pythonLink:  {`^[\s|]*(During handling of the above exception|The above exception was the direct cause)`},
			groupMargin: {`^\s+(\| |\|$|\+-)`},
			message:     {`^Fatal Python error: `},
			frame:       {`^\s+File ".+", line \d+ in `},
			link:        {`\(most recent call first\):$`},
			library:     {`(site|dist)-packages[/\\]|/lib/python\d|\\[Ll]ib\\\S+\.py|<frozen `},
			exception:   {`^\s*File ".+", line \d+$`},
			wrapper:     {`ChildFailedError|CalledProcessError|subprocess-exited-with-error`},
			boilerplate: {`^Root Cause \(|^\s*(error_file|traceback) *: |NO_OTHER_FAILURES`},
		},
		"pytest and unittest": {
			failedTest:  {`^_+ .*\S.* _+$`, `^(FAILED|ERROR) \S+(::|\.py)`, `^(FAIL|ERROR): \S+ \(`},
			assertion:   {`^E {3}`},
			tally:       {`^=+ .*\d+ (passed|failed|errors?)\b.* in [\d.]+`, `^FAILED \(|^Ran \d+ tests? in `},
			boilerplate: {`^[=!]+ (FAILURES|ERRORS|short test summary info|warnings summary) `, `^-+ Captured `, `^E +Use -v+ to `},
			harmless:    {`^_+ (_ )+_?$|^_+ (summary|coverage.*) _+$`},
		},
		"Go": {
			crash:         {`^SIG(SEGV|BUS|ABRT|ILL|FPE): \w`, `http2?: panic serving `},
			possibleCrash: {`panic: `, `^fatal error: `},
			message:       {`^\s*panic: `, `http2?: panic serving `, `^fatal error: `, `^WARNING: DATA RACE`, `^SIG[A-Z]+: `},
			frame:         {`\s\S+\.(go|s):\d+( \+0x.*)?$`},
			function:      {`^([\w./@%-]+\.[\w.(*)\[\]·]+(\(.*\))?|panic\(.*\)|created by .*)$`},
			location:      {`^\s+\S+\.(go|s):\d+( \+0x.*)?$`},
			link:          {`goroutine \d+ .*\[.*\]:$`, `^\[signal SIG`, `^runtime stack:$`, `^Previous .* goroutine( \d+)?:$`},
			library:       {`^(runtime|testing)\.|^panic\(|^net/http\.|_testmain\.go|/src/(runtime|testing)/|/go[\w.-]*/src/[a-z][a-z\d/]*/\w+\.go`},
			exception:     {`^panic: |^fatal error: `},
			death:         {`WARNING: DATA RACE`},
			diagnosis:     {`^\S+\.go:\d+:\d+: `},
			failedTest:    {`^\s*--- FAIL: `},
			boilerplate:   {`^FAIL$|^FAIL\s+\S+\s+(\[|[\d.]+s)|"Action":"(build-)?fail"`},
			harmless:      {`^\s*(--- (PASS|SKIP)|=== [A-Z]+ )`, `"Action":"(start|run|pause|cont|pass|skip)"`, `\.go:\d+:\d+: (can inline|inlining call|leaking param|moved to heap|.* (escapes to heap|does not escape))`},
		},
		"the JVM and its build tools": {
			crash:          {`Exception in thread "`, `A fatal error has been detected by the Java Runtime`},
			message:        {`Exception in thread "`, `^\s*([\w$]+\.)+[\w$]*(Throwable|Failure)(: |$)`},
			chained:        {`^\s*(Caused by|Suppressed): \S`},
			frame:          {`^\s*\.\.\. \d+ (more|common frames)`},
			library:        {`at (java|jdk|sun|scala|junit|org\.(junit|gradle|scalatest|springframework|apache\.maven))[./]`},
			diagnosis:      {`^\[ERROR\] \S+:\[\d+,\d+\] |^e: \S+:\d+`},
			assertion:      {`^\[ERROR\] {3}\S+:\d+ `},
			failedTest:     {`^\S+ > .* FAILED$`, `<<< (FAILURE|ERROR)!$`},
			failureHeading: {`^\* What went wrong:`},
			lastWord:       {`^\[ERROR\] Failed to`},
			tally:          {`^(\[\w+\] )?Tests run: \d+, +Failures: \d+(, Errors: \d+)?(, Skipped: \d+)?$`, `^OK \(\d+ tests?\)`},
			boilerplate: {
				`BUILD FAIL|^FAILURE: Build|^FAILURES!+$|^\* (Try:|Get more help)|^(> )?Run with --`,
				`^\[ERROR\] (COMPILATION ERROR|$|-> \[Help|\[Help|Re-run|To see|For more|Please re|See |After correcting)`,
			},
		},
		"Node": {
			crash:         {`FATAL ERROR: .* out of memory`, `^\[?UnhandledPromiseRejection: `, `^\[\w*Error( \[\w+\])?: .*\] \{$`},
			possibleCrash: {`^(Uncaught )?` + errorName + `( \[\w+\])?(: |:?$)`},
			message:       {`^FATAL ERROR: `, `^\[?UnhandledPromiseRejection: `, `^\[\w*Error( \[\w+\])?: .*\] \{$`},
			chained:       {`^\s*\[cause\]: \S`},
			frame:         {`^\s*\.\.\. \d+ lines match`},
			closing:       {`^\s*\}$`, `^Node\.js v\d`},
			library:       {`node_modules/|node:`},
		},
		"npm": {
			wrapper:     {`^npm (ERR!|error) (command failed|code \d|Lifecycle script|Test failed)`, `ELIFECYCLE|^Error: Command failed`},
			lastWord:    {`^npm (ERR!|error) (code E|ERESOLVE|404|notarget|enoent|Missing|missing|network|Could not)`},
			boilerplate: {`^npm (ERR!|error) *(A complete log|path |errno |syscall |command |location |argv |node |npm |Linux|Darwin|Failed at|This is |Make sure|If you|not with|Tell the|You can|Or if|There is likely|Please inc|\S+@\S+ \S+: |   |$)`},
			calm:        {`^npm (warn|WARN|notice)`},
		},
		"jest, vitest and mocha": {
			failedTest: {`^\s*● .* › |^  ● [^C]`, `^\s*FAIL +\S.* > `, `^\s+[✕×✗] \S`},
		},
		"Rust": {
			crash:        {`thread '.*' (\(\d+\) )?(panicked at|has overflowed its stack)`, `^memory allocation of \d+ bytes failed`},
			announcement: {`panicked at .*:$`},
			frame:        {`^\s+\d+: +\S`},
			location:     {`^\s{8,}at \S+:\d+:\d+$`},
			link:         {`^(stack backtrace|Caused by):$`, `^note: (run with .RUST_BACKTRACE|Some details are omitted)`},
			library:      {`/rustc/|[:-] <*(std|core|alloc|__rustc)(\[\w+\])?::`},
			failedTest:   {`^---- .+ stdout ----$`, `^test .+ \.\.\. FAILED$`},
			boilerplate:  {`^error: (could not compile|aborting due to|test failed)|^failures:$|^note: run with .RUST_BACKTRACE`},
		},
		"C and C++": {
			crash:          {`terminate called `, `ERROR: \w+Sanitizer: `},
			message:        {`ERROR: \w+Sanitizer: `},
			announcement:   {`^terminate called after throwing`},
			link:           {`by thread T\d+ here:$`},
			frame:          {`^\s*(frame )?#\d+:? +(0x|/|\S+::)`},
			library:        {`libc[-_]start|\b_start\b|/libsanitizer/|/compiler-rt/`},
			diagnosis:      {`undefined reference to|[Uu]ndefined symbol|multiple definition of|ld: (cannot find|error|library not found)`},
			death:          {`\w+Sanitizer: |double free|stack smashing|bad_alloc`},
			failureHeading: {`^CMake Error`, `^\S+:\d+: (Failure|FAILED:)$`},
		},
		"make": {
			wrapper:     {`^g?make(\[\d+\])?: \*\*\* .*(Error \d+|Waiting for)`, `^ninja: build stopped`},
			diagnosis:   {`^\S+:\d+: \*\*\* |No rule to make target`},
			boilerplate: {`^g?make(\[\d+\])?: (Entering|Leaving) directory`},
		},
		"Ruby": {
			crash:      {`^\S+:\d+:in .*\([A-Z][\w:]*\)$`},
			message:    {`^\S+:\d+:in .*\([A-Z][\w:]*\)$`},
			frame:      {`^\s+from \S+:\d+`, "^\\S+:\\d+:in [`'][^']*'$"},
			library:    {`/gems/`},
			assertion:  {`^\s*Failure/Error:`},
			errorLevel: {`^rake aborted!$`},
		},
		"PHP": {
			crash:   {`PHP (Fatal|Parse) error: `, `^Fatal error: Uncaught `},
			message: {`Fatal error: +Uncaught `},
			link:    {`^Stack trace:$`},
			frame:   {`^\s*#\d+ (\{main\}|\[internal|Command line)`, `^\s+thrown in `},
		},
		".NET": {
			crash:         {`^Stack overflow\.$`},
			possibleCrash: {`^Unhandled exception\. `},
			message:       {`^Unhandled exception\. `, `^Stack overflow\.$`},
			chained:       {`^ ---> \S`},
			exception:     {`Unhandled exception`},
			failedTest:    {`^\s*(Failed|X) \S+ \[[\d<]`},
		},
		"Elixir": {exception: {`^\s*\*\* \(\w[\w.]*\) `}},
		"a shell or the kernel": {
			crash: {
				`^(.*: (line \d+: +)?(\d+ )?)?Segmentation fault( \(core dumped\))?(: 11)?(\s\s.*)?$`, `\(core dumped\)`, `Out of memory: Kill(ed)? process`,
				`^(\S+: line \d+: +\d+ )?(Killed|Aborted|Bus error|Illegal instruction|Floating point exception)(\s\s.*)?$`,
			},
			death: {
				`(?i)out of memory|OutOfMemory|\boom[-_ ]?kill|cannot allocate memory|access violation`,
				`Segmentation fault|\bsegfault at|\bSIG(SEGV|ABRT|BUS|ILL|FPE|KILL)\b|core dumped|Illegal instruction|Bus error|stack overflow`,
				`^(\S+: line \d+: +\d+ )?(Killed|Aborted|Terminated)(\s\s.*)?$`, `No space left on device|Disk quota exceeded|Too many open files`,
			},
			lastWord: {
				`command not found|: not found$|unbound variable|parameter not set|[Ss]yntax error`,
				`^[\w./-]+: .*(No such file or directory|Permission denied|Connection refused|Operation not permitted|Read-only file system)`,
			},
			harmless: {`^\++ ([a-z./\[:'"]|\w+=)`},
		},
		"Slurm": {
			crash: {`slurmstepd\S*: error: `, `error: \*\*\* (JOB|STEP) \S+ ON \S+ CANCELLED`, `error: Detected \d+ oom.kill`},
			death: {`DUE TO (TIME LIMIT|PREEMPTION|NODE FAILURE)|slurmstepd\S*: error: `},
		},
		"CI systems": {
			stepStart:   {`^(\$ \S|##\[group\]Run |\[command\])`},
			stepPassed:  {`\bexited with 0\.?$`},
			stepFailed:  {`^The command .* exited with [1-9]`, `" (failed and )?exited with [1-9]\d*( during .*)?\.$`, `Process completed with exit code|^ERROR: Job failed|^Exited with code|script returned exit code`},
			death:       {`^No output has been received|exceeded the maximum (time|execution time|log length)`},
			lastWord:    {`##\[error\]|^::error`},
			boilerplate: {`^travis_(time|fold):|^##\[(end)?group\]|^Done\. Your build |^Your build has been stopped|^The command .* failed(\. Retrying| \d times)`},
		},
		"any tool": {
			message: {`^[\s|]*(Uncaught )?` + errorName + `( \[\w+\])?(: |:$|$)`},
			frame:   {`(^\s|\t|\s\s)at \S`},
			wrapper: {
				`(?i)\b(exit|exited|return|returned|completed|failed|finished|terminated)( with)?( an?)?( non-zero| error)?( exit)? ?(code|status|value)[:= ]+\(?-?` + exitStatus,
				`\(exit ?(code|status): -?[1-9]`, `returned [1-9]\d* exit status`, `\bexited with [1-9]`,
			},
			tally: {
				`(?i)^\W*(\[\w+\]\W*)?(tests?|test files|test suites|test result|tests passed|specs?|suites?|summary|results?|executed|passed!|failed!|total)\b.{0,40}\b(\d+ (of \d+ )?(passed|failed|failures?)|(failed|failures|errors): +\d+)\b`,
				`(?i)^\W*(\[\w+\]\W*)?(\w+ )?\d+ (\w+ ){0,2}(passed|failed|passing|failing|errors?|failures?|problems?|offenses?|violations?)\b(\W*$|, \d| in [\d.]| \(| generated| detected| found)`,
				`(?i)^\W*\d+ \w+( \w+)?,.* \d+ (failures?|failed|errors?|offenses?)\b`, `^[^:]*\bFound \d+ (errors?|violations?|problems?)`, `^# (pass|fail) +\d+$`,
			},
			failedTest: {
				`^\s*not ok \d+|^FAIL +\S`, `^\s*\d+\) \S`, `\*\*\* FAILED \*\*\*|\S \[FAIL\]$`, `^\s*(\[-\]|\[ +FAILED +\]|FAIL:|\[Fail\]) +\S`, `\bDubious, test returned`, `\bfailed on line \d+`,
			},
			failureHeading: {`(?i)^\W*(\[\w+\] )?((the following )?(failed|failing) (tests?|examples|specs|scenarios)( summary)?|tests in error|the following tests failed|failures( \(\d+\))?|errors|offenses):?\s*$`, `^\s*(Failure|Error Message):`, `\.\.\. ?(\*+)?(ERROR|FAIL|FAILED|Failed|Timeout)(\s+[\d.]+ \w+)?$`},
			diagnosis: {
				`\S[:(]\d+([:,]\d+)?\)?( -|:)? (fatal )?(error|ERROR)\b`, `^error(\[\w+\]| [A-Z]+\d+): `, `^\S+:\d+:\d+: [EF]\d{3,4}\b`,
				`^\s*\d+:\d+\s+([Ee]rror:?|✖)\s`, `^(\[error\]|❌) +\S+:\d+:`, `[Cc]overage .*(does not meet|not reached|not met)`,
			},
			assertion: {`Assertion(Failed)?Error|[Aa]ssert(ion|\w*\(.*\)| ?\w+) .*failed`},
			exception: {`^\s*(Uncaught |Caused by: )?` + errorName + `( \[\w+\])?: +\S`, `^(Caused by: )?([\w$]+\.)+[\w$]*(Error|Exception)$`, `Fatal error`},
			lastWord: {
				`^(\S+: |[A-Z]+ )?(?i:fatal|error)( \w*\d+( \(\w+\))?)?: +\S|^Error (in|from|response) |^E: `,
				`\b(FATAL|CRITICAL|PANIC|EMERG)\b|(?i:\b(level|severity)"?[=:] ?"?(fatal|crit|panic))`,
			},
			comparison: {`(?i)^[\s#+-]*(expected|actual|received|got|want|wanted|left|right):`},
			errorLevel: {
				`\b(ERROR|SEVERE|ERR|FAIL|FAILED|FAILURE)\b|(?i:\b(level|severity)"?[=:] ?"?err)`, `^[EF]\d{4} \d\d:`, `^\s*[✕✗✖×❌⨯] |^Error\b|^\[error\]`,
				`\b\w+(Error|Exception)\b: |\b(?i:error|fatal)[\])]?: `, `\bE(ACCES|NOENT|ADDRINUSE|CONNREFUSED|CONNRESET|TIMEDOUT|NOSPC|PERM)\b`,
				`(?i)\bwould (be )?(reformat|rewrit)`,
				`^[\w./-]+: (\S+ ){0,3}(?i:cannot|can't|could not|couldn't|unable to|failed|invalid|unknown|unrecognized|missing|no such)\b`,
			},
			finding: {`^\s*\S*[\w)]\.\w+:\d+(:\d+)?[: ]\s*\S`, `^\s+\d+:\d+\s+\S`, `\bat line \d+, column \d+`, `^diff --git `},
			troubleWord: {
				`(?i)(^|[\s(\["'])(errors?|fail(ed|ure|s|ing)?|fatal|exception|abort(ed|ing)?|crash(ed)?|killed|denied|refused|rejected|forbidden|unauthorized)([\s:,;!)\]"']|\.( |$)|$)`,
				`(?i)\b(cannot|can't|could not|couldn't|unable to|not (found|defined|installed|available)|no such|does not (exist|match)|timed out|deadline exceeded|already in use|unreachable|invalid|unexpected|unsupported|mismatch|corrupt(ed)?|conflict|giving up|nan)\b`,
			},
			harmless:   {`^\s*(PASS\b|SKIP\b|ok\s|[✓✔√]|# Subtest|\[\+\]|\[ +(OK|RUN) +\])`, `\.\.+ *(ok|OK|Passed|[Ss]kipped|ignored)\b|\b(PASSED|SKIPPED|XFAIL)\b`},
			passedTest: {`^\s*(PASS\b|[✓✔√])|\bPASS$`},
			success:    {`(?i)^\W*(build (success|succeeded)|success|finished .* in \d|built in \d|compiled successfully|all checks passed)`},
			countsNone: {`(?i)\b(0|no) (tests? )?(errors?|fail\w*)|\b(errors?|fail\w*)"?[:= ]+0\b`},
			countsSome: {`(?i)\b[1-9]\d* (\w+ )?(errors?|fail\w*|problems?|offenses?|violations?)|\b(errors?|fail\w*)"?[:= ]+[1-9]|^FAILED`},
			calm: {
				`^.{0,60}(\b(WARN|WARNING|INFO|DEBUG|TRACE|NOTICE)\b|\b([Ww]arn(ing)?|[Nn]ote|hint|help)[:\])]|Warning: )`,
				`(?i)\b(level|severity)"?[=:] ?"?(warn|info|debug)`, `^\[?[WI]\d{4} \d\d:`,
			},
			coping:       {`(?i)\b(retrying|will retry|ignored|ignoring|falling back|skipping|continuing)\b`},
			dated:        {`^.{0,40}(\d\d:\d\d:\d\d|\b(ERROR|WARN|WARNING|INFO|DEBUG|TRACE|NOTICE|CRITICAL)\b)|^\{"`},
			opening:      {`(:|\bFailure|\baborted!)\s*$`},
			place:        {`\w\.\w+(:\d+|\(\d+|", line \d+| line \d+)`},
			barePlace:    {`\w\.\w+:\d+(:\d+)?(:? ?|\)|:in .*|: in \S+|: [A-Z]\w+| \+0x\w+| @ .*)$`, `node:[\w/]+:\d+:\d+\)?$`},
			earlyStop:    {`(?i)stopping after \d+ fail|\binterrupted\b|KeyboardInterrupt|\bbail(ed|ing)?\b|fail-?fast|did not run|not run due|test failed, to rerun`, `^[>$] .*\bmocha\b.* -b\b`},
			placeLine:    {`^\s*(-->|┌─|╭─+\[|,-\[) ?\S+:\d+`},
			quotedSource: {`^[\s>]*\d+\s*[|│]|^[-+](  |\t)`},
			excerpt:      {`^[\s>]*\d*\s*[|│]`},
			pointer:      {`^[\s|]*[\^~]+\s*$`},
			progressBar:  {`\d%\s*[|\[(]|[|\]]\s*\d+(\.\d+)?%|\[[=#>. -]{8,}\]|\d(it/s|s/it)|[━█▉▊▋▌▍▎▏#]{4}`},
		},
	}
})

// timestamps and labels stand before every line of some logs. Each takes one
// space with it, so that the indent of what follows is kept.
var timestamps = []string{
	`\[?\d{4}[-/]\d\d[-/]\d\d[T _]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d| UTC)?\]?:?(?: |$)`,
	`\[?\d?\d:\d\d:\d\d[ \x{202f}](?:[AP]M|[ap]m|[ap]\.m\.)\]? `,
	`[+-]\d{4}\] `, // the zone of "[2026-01-02 08:14:52 +0000] "
	`\[?\d\d:\d\d:\d\d(?:[.,]\d+)?\]?(?: |$)`,
	`[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d `,        // syslog
	`\[ *\d+\.\d+\] `,                              // dmesg
	`[^\t ][^\t]*\t[^\t]+\t\d{4}-[\d-]+T[\d:.]+Z `, // gh run view --log
}

var labels = []string{
	`\[(?:rank|default)? ?\d+\]`,            // torchrun, concurrently
	`\[pod/\S+\] `,                          // kubectl logs --prefix
	`\(\S+ pid=\d+[^)]*\) `,                 // Ray, vLLM
	`[A-Za-z][\w.-]* +\|(?: |$)`,            // docker compose, foreman
	`#\d+ \d+\.\d+(?: |$)`,                  // docker build
	`\d+: `,                                 // srun --label, ctest -V
	`[\w.-]+ [\w./-]+\[\d+\]: `,             // journalctl, after its timestamp
	`│(?: |$)`,                              // the box around a message
	`std(?:out|err) [FP] `,                  // container runtimes
	`[\w@/-]+:(?:build|test|lint|dev): `,    // turbo
	` *\[(?:info|junit|java|exec)\](?: |$)`, // sbt, Ant
}
