package state

import "evt/batch"

var evidenceFormat = format{name: "evt-job-evidence"}

// Evidence is the lines that go with one verdict.
type Evidence struct {
	Header
	// Number is the verdict's.
	Number int `json:"number"`
	// Deciding is the line that decided, with its trace and context.
	Deciding []EvidenceLine `json:"deciding,omitempty"`
	// Lines explain the verdict, the most telling first.
	Lines []EvidenceLine `json:"lines,omitempty"`
	// FailedTests names the tests that failed, for the next run of the command to compare its own with.
	FailedTests []string `json:"failed_tests,omitempty"`
}

// An EvidenceLine is a batch.Line as it is stored.
type EvidenceLine struct {
	Text string `json:"text"`
	// Back is how many bytes of cleaned text lie between the line's start and the verdict's LogSize.
	// So a reader that began in mid-log can still tell which of its own lines it is.
	Back     int64   `json:"back"`
	Detail   int     `json:"detail,omitempty"`
	Number   int     `json:"number,omitempty"`
	Deciding bool    `json:"deciding,omitempty"`
	Note     bool    `json:"note,omitempty"`
	Above    *string `json:"above,omitempty"`
	// Block and Account are for a clear cause.
	Block   int            `json:"block,omitempty"`
	Account *batch.Account `json:"account,omitempty"`
}

// StoreLines converts lines from a text whose whole lines end at the offset end.
func StoreLines(lines []batch.Line, end int64) []EvidenceLine {
	stored := make([]EvidenceLine, len(lines))
	for i, l := range lines {
		stored[i] = EvidenceLine{
			Text: string(l.Text), Back: end - l.Offset, Detail: l.Detail, Number: l.Number, Deciding: l.Deciding, Note: l.Note, Above: l.Above,
			Block: l.Block, Account: l.Account,
		}
	}
	return stored
}

// RestoreLines is the reverse of StoreLines, for a reader to which that place is at end.
func RestoreLines(stored []EvidenceLine, source string, end int64) []batch.Line {
	lines := make([]batch.Line, len(stored))
	for i, l := range stored {
		lines[i] = batch.Line{
			Text: []byte(l.Text), Source: source, Offset: end - l.Back, Detail: l.Detail, Number: l.Number, Deciding: l.Deciding, Note: l.Note, Above: l.Above,
			Block: l.Block, Account: l.Account,
		}
	}
	return lines
}

// ReadEvidence reads what Write has written.
func ReadEvidence(path string) (Evidence, error) {
	evidence, err := read[Evidence](evidenceFormat, path)
	return evidence, inRecord(path, err)
}

// Write replaces the file at path.
func (e Evidence) Write(path string) error {
	e.Header = evidenceFormat.header()
	return replace(path, encode(e), false)
}
