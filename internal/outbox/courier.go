package outbox

import (
	"errors"
	"io"
	"sync/atomic"
	"time"

	"evt/valve"
)

const maxSpare = 2 << 20

// courier writes an event and then stores its progress. Both may block, so they
// happen between turns. One goroutine at a time has it.
type courier struct {
	output io.Writer
	// spare is the room of an earlier text.
	text, spare []byte
	stores      []func() error

	bucket valve.Bucket
	bytes  valve.Quota
	// readyAt is when the valves let the next event out, as far as is known.
	readyAt, printedAt, storedAt time.Time
	stopped                      bool
	// writing may be read by anyone.
	writing atomic.Bool
	// err is why a write failed, after which there is no other.
	err error
}

func (c *courier) write() error {
	if len(c.text) == 0 || c.err != nil {
		return c.err
	}
	c.writing.Store(true)
	_, c.err = c.output.Write(c.text)
	c.writing.Store(false)
	c.printedAt = time.Now()
	c.bucket.Take(c.printedAt)
	c.bytes.Spend(c.printedAt, len(c.text))
	if cap(c.text) <= maxSpare {
		c.spare = c.text
	}
	c.text, c.readyAt = nil, c.bucket.ReadyAt(c.printedAt)
	return c.err
}

func (c *courier) store() (err error) {
	if len(c.stores) == 0 {
		return nil
	}
	for _, store := range c.stores {
		err = errors.Join(err, store())
	}
	c.stores, c.storedAt = nil, time.Now()
	return err
}
