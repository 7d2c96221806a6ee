package watch

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
)

// send writes text and then stores progress, either of which may be empty, on a
// goroutine of their own: the reader may block for good.
func (w *watch) send(text, progress []byte) {
	w.busy, w.writing = true, len(text) > 0
	go func() {
		if len(text) > 0 {
			_, err := w.world.Output.Write(text)
			if w.with(func() { w.wrote(len(text), err) }); err != nil {
				return
			}
		}
		var err error
		if progress != nil {
			err = w.world.Store(progress)
		}
		w.with(func() {
			if w.busy, w.storedAt = false, w.now; err != nil && !w.storeFailed {
				w.storeFailed = true
				w.note("the state was not saved, so a re-arm may repeat lines: "+err.Error(), true)
			}
		})
	}()
}

func (w *watch) wrote(size int, err error) {
	switch w.writing = false; {
	case w.isOver():
	case errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET):
		w.finish(Result{Exit: ReaderGoneExit})
	case err != nil:
		w.finish(Result{Exit: emit.Unknown.Exit(), WriteError: err})
	default:
		w.printedAt, w.giveUpAt = w.now, time.Time{}
		w.bucket.Take(w.now)
		w.bytes.Spend(w.now, size)
	}
}

// giveUpOnReader keeps a reader that has stopped from holding evt for good.
func (w *watch) giveUpOnReader() {
	result, patience := Result{Exit: emit.Interrupted.Exit() + int(w.signal)}, signalPatience
	if w.signal == 0 {
		if !w.expired() {
			return
		}
		result, patience = Result{Exit: emit.Expired.Exit()}, timeoutPatience
	}
	if w.giveUpAt.IsZero() {
		w.giveUpAt = time.Now().Add(patience)
	}
	if w.due(w.giveUpAt) {
		w.finish(result)
	}
}
