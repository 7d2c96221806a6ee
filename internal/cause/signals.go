package cause

// A signal is a sort of line that tells of a failure.
type signal struct {
	// weight is how likely such a line is to name the cause, from 0 to 100.
	weight int
	role   signalRole
	lines  patterns
}

type signalRole uint8

const (
	// names means the line itself says what went wrong.
	names signalRole = iota
	// heads means the lines around it say what went wrong.
	heads
	// wraps means it only reports that something else failed.
	wraps
	// sums means it counts failures, or gives advice.
	sums
)

const (
	// strong is the least weight of a line that can explain a failure alone.
	strong = 70
	// crashWeight is the least weight of a crash, or of a tool's exact diagnosis.
	crashWeight = 80
)

// signals is searched in order, and a line is of the first sort that fits. To
// teach evt a format, add a pattern; prefer words that many tools share.
var signals = []signal{
	{10, wraps, patterns{
		`^g?make(\[\d+\])?: \*\*\* .*(Error \d+|Waiting for)`,
		`(?i)\b(exit|exited|return|returned|completed|failed|finished|terminated)( with)?( an?)?( non-zero| error)?( exit)? ?(code|status|value)[:= ]+\(?-?[1-9]`,
		`\(exit ?(code|status): -?[1-9]`,
		`returned [1-9]\d* exit status`,
		`ChildFailedError|CalledProcessError|subprocess-exited-with-error`,
		`^npm (ERR!|error) (command failed|code \d|Lifecycle script|Test failed)`,
		`ELIFECYCLE|^ninja: build stopped|^Error: Command failed`,
	}},
	{10, sums, patterns{
		`BUILD FAIL|^FAILURE: Build|^FAIL$|^FAIL\s+\S+\s+(\[|[\d.]+s)|^FAILED \(|"Action":"(build-)?fail"`,
		`^(Tests?|Test Files|Test Suites|test result|Tests run):? .*([1-9]\d* failed|(Failures|Errors): [1-9])`,
		`^\[ERROR\] (Tests run: .*Skipped: \d+$|Failures: ?$|Errors: ?$|COMPILATION ERROR|$|-> \[Help|\[Help|Re-run|To see|For more|Please re|See )`,
		`^[=!]+ .*([1-9]\d* (failed|errors?)|FAILURES|ERRORS)|^\s*[1-9]\d* (errors?|failing)( generated\.)?$`,
		`^error: (could not compile|aborting due to|test failed)|^(For more information|Some errors have)`,
		`^npm (ERR!|error) *(A complete log|path |errno |syscall |command |workspace |location |$)`,
		`^(failures|Failures):$|^Root Cause \(|^\s*(error_file|traceback) *: |NO_OTHER_FAILURES`,
	}},
	// Compilers, linkers and checkers.
	{90, names, patterns{
		`\S[:(]\d+([:,]\d+)?\)?( -|:)? (fatal )?(error|ERROR)\b`,
		`^error(\[\w+\]| [A-Z]+\d+): `,
		`^\[ERROR\] \S+:\[\d+,\d+\] |^e: \S+:\d+`,
		`^\S+\.go:\d+:\d+: |^\S+:\d+:\d+: [EF]\d{3,4}\b`,
		`undefined reference to|[Uu]ndefined symbol|multiple definition of|ld: (cannot find|error|library not found)`,
		`^\s+\d+:\d+\s+error\s`,
		`^\S+:\d+: \*\*\* |No rule to make target`,
	}},
	{90, heads, patterns{`^CMake Error`, `^\* What went wrong:`}},
	// The process was killed, or ran out of something.
	{90, names, patterns{
		`(?i)out of memory|OutOfMemory|\boom[-_ ]?kill|cannot allocate memory|bad_alloc`,
		`Segmentation fault|\bsegfault at|\bSIG(SEGV|ABRT|BUS|ILL|FPE|KILL)\b|core dumped|Illegal instruction|Bus error|stack overflow|double free|stack smashing`,
		`^(\S+: line \d+: +\d+ )?(Killed|Aborted|Terminated)(\s\s.*)?$`,
		`DUE TO (TIME LIMIT|PREEMPTION|NODE FAILURE)|slurmstepd\S*: error: `,
		`No space left on device|Disk quota exceeded|Too many open files`,
		`\w+Sanitizer: |WARNING: DATA RACE`,
	}},
	// Test runners.
	{88, names, patterns{
		`^E {3}`,
		`Assertion(Failed)?Error|ComparisonFailure|[Aa]ssertion .*failed`,
		`^(FAILED|ERROR) \S+.* - \S`,
		`^\[ERROR\] {3}\S+:\d+ `,
	}},
	{85, heads, patterns{
		`^\s*--- FAIL: `,
		`^\s*● .* › |^  ● [^C]`,
		`^\s*not ok \d+`,
		`^\s*(Failure|Failure/Error|Error Message):|^\s+\d+\) (Failure|Error):|^\d+\) \S+::\S`,
		`^\S+:\d+: (Failure|FAILED:)$`,
		`^\S+ > .* FAILED$`,
	}},
	// Crashes and exceptions, which bring their traces.
	{crashWeight, names, patterns{
		`Traceback \(most recent call last\):`,
		`^\s*(Uncaught |Caused by: )?([\w$]+\.)*[\w$]*(Error|Exception)( \[\w+\])?: +\S`,
		`^(Caused by: )?([\w$]+\.)+[\w$]*(Error|Exception)$`,
		`^\s*File ".+", line \d+$`,
		`Exception in thread "|Unhandled exception|terminate called |panicked at|^panic: |^fatal error: |Fatal (Python )?error`,
		`^\S+:\d+:in .*\(\S+(Error|Exception)\)$|^\*\* \(\S+Error\)`,
	}},
	// A tool's own last word.
	{75, names, patterns{
		`^(\S+: |│ )?(?i:fatal|error)( \w*\d+( \(\w+\))?)?: +\S|^Error (in|from|response) `,
		`\b(FATAL|CRITICAL|PANIC|EMERG)\b|(?i:\b(level|severity)"?[=:] ?"?(fatal|crit|panic))`,
		`##\[error\]|^::error|^E: |^npm (ERR!|error) |^\[ERROR\] Failed to`,
		`command not found|: not found$|unbound variable|parameter not set|[Ss]yntax error`,
		`^[\w./-]+: .*(No such file or directory|Permission denied|Connection refused|Operation not permitted|Read-only file system)`,
	}},
	// The two sides of a failed comparison.
	{strong, names, patterns{`(?i)^[\s#]*(expected|actual|received|got|want|wanted):`}},
	{60, names, patterns{
		`\b(ERROR|SEVERE|ERR|FAIL|FAILED|FAILURE)\b|(?i:\b(level|severity)"?[=:] ?"?err)`,
		`^[EF]\d{4} \d\d:`,
		`^\s*[✕✗✖×❌] |^Error\b|^\S+:\d+:\d+: [A-Z]+\d+\b`,
		`\b\w+(Error|Exception)\b: |\b(?i:error|fatal)\]?: `,
		`^[\w./-]+: (\S+ ){0,3}(?i:cannot|can't|could not|couldn't|unable to|failed|invalid|unknown|unrecognized|missing|no such)\b`,
		`\bE(ACCES|NOENT|ADDRINUSE|CONNREFUSED|CONNRESET|TIMEDOUT|NOSPC|PERM)\b`,
	}},
	// Words that mean trouble in any program's output.
	{40, names, patterns{
		`(?i)(^|[\s(\["'])(errors?|fail(ed|ure|s)?|fatal|exception|abort(ed|ing)?|crash(ed)?|killed|denied|refused|rejected|forbidden|unauthorized)([\s:,;!)\]"']|\.( |$)|$)`,
		`(?i)\b(cannot|can't|could not|couldn't|unable to|not found|no such|does not (exist|match)|timed out|deadline exceeded|already in use|unreachable|invalid|unexpected|unsupported|mismatch|corrupt(ed)?|conflict|giving up|nan)\b`,
	}},
}

var (
	// harmless lines use the words of failure without reporting one.
	harmless = patterns{
		`^\s*(--- (PASS|SKIP)|PASS\b|ok\s|[✓✔√]|=== [A-Z]+ |# Subtest)`,
		`\.\.\. (ok|skipped|ignored)\b|\b(PASSED|SKIPPED|XFAIL)\b`,
		`^\s+at \S+ ?\(.*\)$`,
		`^(\++ |\$ |\[command\]|##\[group\])`,
	}
	// A count of none is harmless, unless the line counts something else too.
	countsNone = patterns{`(?i)\b(0|no) (tests? )?(errors?|fail\w*)|\b(errors?|fail\w*)"?[:= ]+0\b`}
	countsSome = patterns{`(?i)\b[1-9]\d* (tests? )?(errors?|fail\w*)|\b(errors?|fail\w*)"?[:= ]+[1-9]`}
	// calm lines were printed by a program that meant to go on.
	calm = patterns{
		`^.{0,60}(\b(WARN|WARNING|INFO|DEBUG|TRACE|NOTICE)\b|\b([Ww]arn(ing)?|[Nn]ote|hint|help)[:\]]|Warning: )`,
		`(?i)\b(level|severity)"?[=:] ?"?(warn|info|debug)`,
		`^\[?[WI]\d{4} \d\d:|^npm (warn|notice)`,
	}
	// coping says that a failure was dealt with. In an exception's message or a
	// test's name the same words mean nothing.
	coping = patterns{`(?i)\b(retrying|will retry|ignored|ignoring|falling back|skipping)\b`}
)
