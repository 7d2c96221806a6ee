package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes is far more than any document, so a log given by mistake is not read.
const maxBytes = 64 << 20

// A Header starts every stored document. A later version may change all but this.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// A format is one sort of stored document, with its past.
type format struct {
	name string
	// migrations[i] turns the text of version i+1 into that of the next version.
	migrations []func(text []byte) ([]byte, error)
}

var (
	errForeign = errors.New("evt did not write it")
	errDamaged = errors.New("it is damaged")
	errEmpty   = errors.New("it is empty")
)

// newerError is the version of a document from a later evt.
type newerError int

func (e newerError) Error() string {
	return fmt.Sprintf("a newer evt wrote it (format version %d); upgrade evt", int(e))
}

func (f format) header() Header { return Header{f.name, len(f.migrations) + 1} }

// read returns a document of any version as the newest, whole or not at all.
func read[Document interface{ header() Header }](f format, path string) (document Document, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return document, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxBytes {
		return document, errForeign
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return document, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return document, err
	}
	// Most are current, and are parsed only once.
	var current Document
	if json.Unmarshal(text, &current) == nil && current.header() == f.header() {
		return current, nil
	}
	text, err = f.upgrade(text)
	if err != nil {
		return document, err
	}
	if json.Unmarshal(text, &document) != nil {
		return document, errDamaged
	}
	return document, nil
}

func (h Header) header() Header { return h }

func (f format) upgrade(text []byte) ([]byte, error) {
	var header Header
	err := json.Unmarshal(text, &header)
	switch {
	case len(text) == 0:
		return nil, errEmpty
	// A file that was cut short does not parse, but has the name of its format.
	case header.Format != f.name && (err == nil || !bytes.Contains(text, []byte(`"`+f.name+`"`))):
		return nil, errForeign
	case header.Version > f.header().Version:
		return nil, newerError(header.Version)
	case header.Version < 1:
		return nil, errDamaged
	}
	for _, migrate := range f.migrations[header.Version-1:] {
		text, err = migrate(text)
		if err != nil {
			return nil, errDamaged
		}
	}
	return text, nil
}

func encode[Document interface{ header() Header }](document Document) []byte {
	// The schemas hold nothing that cannot be marshalled.
	text, _ := json.Marshal(document)
	return append(text, '\n')
}

// replace writes a private file; a crash of evt, or if durable of the machine,
// leaves the old text or the new. The caller holds a lock, so one draft name is
// safe, and a leftover is cleared away.
func replace(path string, text []byte, durable bool) error {
	draft := path + draftSuffix
	_ = os.Remove(draft)
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err == nil && durable {
		err = file.Sync()
	}
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(draft)
		return err
	}
	return os.Rename(draft, path)
}
