package cause

// timestamps and labels stand before every line of some logs. Each takes one
// space with it, so that the indent of what follows is kept.
var timestamps = []string{
	`\[?\d{4}[-/]\d\d[-/]\d\d[T _]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d| UTC)?\]?:?(?: |$)`,
	`\[?\d\d:\d\d:\d\d(?:[.,]\d+)?\]?(?: |$)`,
	`[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d `,  // syslog
	`\[ *\d+\.\d+\] `,                        // dmesg
	`[^\t]+\t[^\t]+\t\d{4}-[\d-]+T[\d:.]+Z `, // gh run view --log
}

var labels = []string{
	`\[(?:rank|default)? ?\d+\]:? ?`,     // torchrun, concurrently
	`\[pod/\S+\] `,                       // kubectl logs --prefix
	`\(\S+ pid=\d+[^)]*\) `,              // Ray, vLLM
	`[A-Za-z][\w.-]* +\|(?: |$)`,         // docker compose, foreman
	`#\d+ \d+\.\d+(?: |$)`,               // docker build
	`\d+: `,                              // srun --label, ctest -V
	`[\w.-]+ [\w./-]+\[\d+\]: `,          // journalctl, after its timestamp
	`std(?:out|err) [FP] `,               // container runtimes
	`[\w@/-]+:(?:build|test|lint|dev): `, // turbo
}

const pythonHeaderText = "Traceback (most recent call last):"

// The lines that stack traces are made of.
var (
	// A Python trace lists its innermost frame last, and then its message.
	pythonHeader  = patterns{`Traceback \(most recent call last\):`}
	pythonFrame   = patterns{`^[\s|]*File ".+", line \d+(, in .+)?$`}
	pythonMessage = patterns{`^\s*[\w.]*[a-z][\w.]*(:|$)`}
	pythonLink    = patterns{`^[\s|]*(During handling of the above exception|The above exception was the direct cause)`}
	// groupMargin is the tree that Python draws beside an ExceptionGroup.
	groupMargin = patterns{`^\s+(\| |\|$|\+-)`}

	// Everywhere else the message comes first, and then the innermost frame.
	message = patterns{
		`^[\s|]*(Uncaught )?([\w$]+\.)*[\w$]*(Error|Exception|Throwable)( \[\w+\])?(: |:$|$)`,
		`Exception in thread "`,
		`^\s*panic: `,
		`^fatal error: `,
		`^Fatal Python error: `,
		`^Unhandled exception\. `,
		`ERROR: \w+Sanitizer: `,
		`^WARNING: DATA RACE`,
		`^FATAL ERROR: `,
	}
	// announcement is followed by its message on the next line.
	announcement = patterns{`panicked at .*:$`, `^terminate called after throwing`}
	chained      = patterns{`^\s*(Caused by|Suppressed|\[cause\]): \S`, `^ ---> \S`}
	frame        = patterns{
		`(^\s|\t|\s\s)at \S`,                              // JVM, Node, .NET, Rust
		`^\s*\.\.\. \d+ (more|common frames|lines match)`, // JVM, Node
		`\s\S+\.(go|s):\d+( \+0x.*)?$`,                    // Go
		`^\s+\d+: +\S`,                                    // Rust
		`^\s*(frame )?#\d+:? +(0x|/|\{main\}|\S+::)`,      // sanitizers, gdb, PHP, libtorch
		`^\s+from \S+:\d+`,                                // Ruby
		`^\s+File ".+", line \d+ in `,                     // Python's faulthandler
	}
	// function is the unindented half of a Go frame.
	function = patterns{`^([\w./@%-]+\.[\w.(*)\[\]·]+(\(.*\))?|panic\(.*\)|created by .*)$`}
	// location is the second line of a frame of Go or Rust.
	location = patterns{`^\s+\S+\.(go|s):\d+( \+0x.*)?$`, `^\s{8,}at \S+:\d+:\d+$`}
	link     = patterns{
		`goroutine \d+ .*\[.*\]:$`,
		`^\[signal SIG`,
		`^(stack backtrace|Stack trace|runtime stack|Caused by):$`,
		`^note: (run with .RUST_BACKTRACE|Some details are omitted)`,
		`\(most recent call first\):$`,
	}
	// closing ends a trace but cannot start one.
	closing = patterns{`^\s*\}$`, `^Node\.js v\d`}

	// library frames matter less than the program's own.
	library = patterns{
		`(site|dist)-packages/|/lib/python\d|<frozen `,
		`node_modules/|node:`,
		`at (java|jdk|sun|org\.(junit|gradle|springframework|apache\.maven))[./]`,
		`^(runtime|testing)\.|^panic\(|/src/(runtime|testing)/`,
		`/rustc/|[:-] <*(std|core|alloc|__rustc)(\[\w+\])?::|libc[-_]start`,
	}
	// pointer only underlines the line before it.
	pointer = patterns{`^[\s|]*[\^~]+\s*$`}

	opening = patterns{`(:|\bFailure)\s*$`}
	// excerpt is source text that a compiler quotes under its message.
	excerpt = patterns{`^\s*\d*\s*\|`}
)

// The first lines of crash reports, for --crashes.
var (
	certainCrash = patterns{
		`Traceback \(most recent call last\):`,
		`Exception in thread "`,
		`thread '.*' (\(\d+\) )?(panicked at|has overflowed its stack)`,
		`Fatal Python error: `,
		`FATAL ERROR: .* out of memory`,
		`terminate called `,
		`ERROR: \w+Sanitizer: `,
		`A fatal error has been detected by the Java Runtime`,
		`^(.*: (line \d+: +)?(\d+ )?)?Segmentation fault( \(core dumped\))?(: 11)?(\s\s.*)?$`,
		`\(core dumped\)`,
		`^(\S+: line \d+: +\d+ )?Killed(\s\s.*)?$`,
		`Out of memory: Kill(ed)? process`,
		`slurmstepd\S*: error: `,
	}
	// possibleCrash is a crash only if frames follow.
	possibleCrash = patterns{
		`^(Uncaught )?([\w$]+\.)*[\w$]*(Error|Exception)( \[\w+\])?(: |$)`,
		`panic: `,
		`^fatal error: `,
		`^Unhandled exception\. `,
	}
)

var crashHints = patterns{
	`Traceback \(`, `Error( \[|:|$)`, `Exception`, `Unhandled`, `panic`, `overflowed`, `[Ff]atal (Python )?error`, `of memory`,
	`terminate called`, `Sanitizer`, `Segmentation`, `core dumped`, `Killed`, `slurmstepd`,
}
