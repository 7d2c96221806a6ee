package setup

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
)

// A container is a JSON object or array. Adding an item to it and removing that item
// again gives the same bytes, comments included.
type container struct {
	// starts and ends are each item's first and last value: in an object, its name and its value.
	starts, ends []*hujson.Value
	// closing is the space and the comments before the closing bracket.
	closing *hujson.Extra
}

func containerOf(v *hujson.Value) container {
	var c container
	switch v := v.Value.(type) {
	case *hujson.Object:
		c.closing = &v.AfterExtra
		for i := range v.Members {
			c.starts = append(c.starts, &v.Members[i].Name)
			c.ends = append(c.ends, &v.Members[i].Value)
		}
	case *hujson.Array:
		c.closing = &v.AfterExtra
		for i := range v.Elements {
			c.starts = append(c.starts, &v.Elements[i])
		}
		c.ends = c.starts
	}
	return c
}

// cutLastLine splits space and comments where their last line break begins.
// A comment at the end of a line so stays on that line.
func cutLastLine(extra hujson.Extra) (head, lastLine hujson.Extra) {
	i := bytes.LastIndexByte(extra, '\n')
	if i < 0 {
		return nil, extra
	}
	if len(bytes.TrimSpace(extra[i:])) > 0 {
		// The break may be inside a block comment.
		return extra, nil
	}
	if i > 0 && extra[i-1] == '\r' {
		i--
	}
	return extra[:i], extra[i:]
}

// appendItem adds a value on a line of its own. The name is for an object.
func appendItem(to *hujson.Value, name string, value hujson.Value, lineStart string) {
	c := containerOf(to)
	if n := len(c.ends); n > 0 && c.ends[n-1].AfterExtra != nil {
		// The container ends in a comma, and goes on doing so.
		value.AfterExtra = hujson.Extra{}
	}
	head, lastLine := cutLastLine(*c.closing)
	*c.closing = lastLine
	before := slices.Concat(head, hujson.Extra(lineStart))
	switch to := to.Value.(type) {
	case *hujson.Object:
		value.BeforeExtra = hujson.Extra(" ")
		key := hujson.Value{BeforeExtra: before, Value: hujson.String(name)}
		to.Members = append(to.Members, hujson.ObjectMember{Name: key, Value: value})
	case *hujson.Array:
		value.BeforeExtra = before
		to.Elements = append(to.Elements, value)
	}
}

// removeItem keeps the comments that stand before the item.
func removeItem(from *hujson.Value, i int) {
	c := containerOf(from)
	comments, _ := cutLastLine(c.starts[i].BeforeExtra)
	isLast := i == len(c.starts)-1
	next := c.closing
	if !isLast {
		next = &c.starts[i+1].BeforeExtra
	}
	if len(comments) > 0 && !bytes.Contains(*next, []byte("\n")) && bytes.Contains(lastLineOf(comments), []byte("//")) {
		comments = slices.Concat(comments, hujson.Extra("\n"))
	}
	*next = slices.Concat(comments, *next)
	if isLast && i > 0 {
		moveFinalComma(c.ends[i], c.ends[i-1], c.closing)
	}
	switch from := from.Value.(type) {
	case *hujson.Object:
		from.Members = slices.Delete(from.Members, i, i+1)
	case *hujson.Array:
		from.Elements = slices.Delete(from.Elements, i, i+1)
	}
}

func lastLineOf(text []byte) []byte { return text[bytes.LastIndexByte(text, '\n')+1:] }

// moveFinalComma gives the new last item a comma only if the old one had it.
// To hujson, a last item has one if its AfterExtra is not nil.
func moveFinalComma(oldLast, newLast *hujson.Value, closing *hujson.Extra) {
	if oldLast.AfterExtra != nil {
		newLast.AfterExtra = append(hujson.Extra{}, newLast.AfterExtra...)
		return
	}
	*closing = slices.Concat(newLast.AfterExtra, *closing)
	newLast.AfterExtra = nil
}
