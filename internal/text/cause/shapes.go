package cause

// A shape is a sort of line. Each format has its own patterns for the shapes that it prints.
type shape uint8

const (
	// plain is the shape of a line that has no other.
	plain shape = iota

	// crash starts a crash report, and possibleCrash does if frames follow.
	crash
	possibleCrash

	// A trace has a message, which an announcement puts on its next line, and then
	// frames, the innermost first. function is the first half of a frame of two
	// lines, and location the second. closing ends a trace but cannot start one.
	message
	announcement
	chained
	frame
	function
	location
	link
	closing
	// library frames matter less than the program's own.
	library

	// Python lists the innermost frame last, and then its message, which is of one line if it is terse.
	pythonHeader
	pythonFrame
	pythonMessage
	pythonTerse
	pythonLink
	// groupMargin is the tree beside an ExceptionGroup.
	groupMargin

	// A CI system starts each step, and says that it passed or failed.
	stepStart
	stepPassed
	stepFailed
	// A wrapper says only that something else failed, and boilerplate says nothing.
	wrapper
	boilerplate
	// A tally counts a runner's tests or findings, whether or not any failed.
	tally

	// The rest of the shapes that tell of a failure are weighed in signals.
	failedTest
	failureHeading
	diagnosis
	death
	assertion
	exception
	lastWord
	comparison
	errorLevel
	finding
	troubleWord

	// harmless lines use the words of failure without reporting one.
	harmless
	// passedTest is a harmless line that heads the output of a test that passed.
	passedTest
	// success is the last line of a build that went well.
	success
	// A count of none is harmless, unless the line counts something else too.
	countsNone
	countsSome
	// calm lines were printed by a program that meant to go on, and coping ones say that a failure was dealt with.
	calm
	coping
	// dated lines start as a log's own do.
	dated
	// opening ends in a way that announces more, and place names a file and a line.
	opening
	place
	// placeLine has nothing but the place of the finding above it.
	placeLine
	// barePlace ends in a place, and says little else.
	barePlace
	// earlyStop says that a runner did not run all its tests.
	earlyStop
	// quotedSource is a line of a program, in an excerpt or a diff.
	quotedSource
	// excerpt is source text that is quoted under a message, and pointer only underlines the line before it.
	excerpt
	pointer
	progressBar

	// shapeCount is at most 64, the bits of a judgement.
	shapeCount
)

// A signal is a shape that tells of a failure.
type signal struct {
	shape shape
	// weight is how likely such a line is to name the cause, from 0 to 100.
	weight int
}

const (
	// strong is the least weight of a line that can explain a failure alone.
	strong = 70
	// crashWeight is the least weight of a crash, or of a tool's exact diagnosis.
	crashWeight = 80
	// errorWeight is that of a line logged as an error, findingWeight that of one that
	// names a place, and troubleWeight that of one that only has a word of trouble.
	errorWeight, findingWeight, troubleWeight = 60, 55, 40
)

// signals is searched in order, and a line is of the first shape that fits.
var signals = []signal{
	{stepStart, 0}, {stepPassed, 0}, {stepFailed, 0}, {harmless, 0}, {wrapper, 0}, {tally, 0}, {boilerplate, 0},
	{diagnosis, 90}, {failedTest, 90}, {failureHeading, 85}, {death, 90}, {assertion, 88}, {crash, crashWeight}, {exception, crashWeight},
	{lastWord, 75}, {comparison, strong}, {errorLevel, errorWeight}, {finding, findingWeight}, {troubleWord, troubleWeight},
}
