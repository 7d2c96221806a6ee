package match

import "strings"

// commonBytes lists the bytes of typical logs, commonest first. The order only
// steers which bytes the prefilter looks for; it cannot change a result.
const commonBytes = " et0a1os2rin.l:-/c3d54p96u87m_g=hf,bv\"TEIykw[]NOSRAx()CDPLFMUGBW'HZjzqV>K<%|#@*+;YXJQ"

// frequency guesses how likely a byte of a log is to match the cell.
func (c cell) frequency() float64 {
	f := ByteFrequency(c.value)
	if c.fold != 0 {
		f += ByteFrequency(c.value &^ c.fold)
	}
	return f
}

// ByteFrequency guesses how likely a byte of a log is to be b.
func ByteFrequency(b byte) float64 {
	if rank := strings.IndexByte(commonBytes, b); rank >= 0 {
		return 1.5 / float64(rank+10) / (1 + float64(rank*rank)/400)
	}
	// In a script that needs them, lead bytes are every second or third byte.
	if b >= 0xc0 {
		return 0.05
	}
	return 0.001
}

func (l literal) frequency() float64 {
	f := 1.0
	for _, c := range l {
		f *= c.frequency()
	}
	return f
}

// frequency guesses how often any of the literals starts at a given byte.
// It is 1 or more for a set that rules nothing out.
func frequency(literals []literal) float64 {
	if len(literals) == 0 {
		return 1
	}
	// Each literal has a cost of its own, so a few long ones beat many longer.
	const perLiteral = 1e-9
	sum := 0.0
	for _, l := range literals {
		sum += l.frequency() + perLiteral
	}
	return sum
}
