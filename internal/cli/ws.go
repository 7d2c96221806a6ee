package cli

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"evt/internal/cli/manual"
	"evt/internal/sys/endpoint"
	"evt/internal/watch/ws"
)

var wsCommand = command{manual.Command{
	Name:    "ws",
	Usage:   "evt ws [FLAGS] URL",
	Summary: "watch a WebSocket",
	About:   "Takes each text message as lines. It reconnects within --grace, with a note that messages may be missed. A normal close is the end of input.",
	Examples: []manual.Example{
		{Does: "Report the deploys in a feed", Line: "evt ws wss://example.com/feed --match-if 'type == deploy'"},
	},
}, func() grammar { return new(wsFlags) }}

type wsFlags struct {
	URL    string   `arg:"" optional:""`
	Header texts    `placeholder:"'NAME: VALUE'" group:"The socket" help:"Send this header."`
	Send   texts    `placeholder:"TEXT" group:"The socket" help:"Send this message on each connection."`
	Grace  duration `default:"2m" placeholder:"TIME" group:"The socket" help:"End as UNKNOWN after an outage this long (${default})."`
	watchFlags
	onceFlag
	nameFlags
	quietFlag
}

func (f *wsFlags) execute([]string) (int, error) {
	p, err := f.plan(f.rules(), awaiting{})
	if err != nil {
		return 0, err
	}
	socket := &ws.Subject{Header: http.Header{}, Send: f.Send, Grace: time.Duration(f.Grace), QuietEOF: f.QuietEOF}
	socket.URL, err = endpoint.ParseURL(f.URL, "ws", "wss")
	if err != nil {
		return 0, err
	}
	for _, header := range f.Header {
		name, value, found := strings.Cut(header, ":")
		if !found || name == "" || strings.ContainsAny(name, " \t") || strings.ContainsAny(header, "\r\n") {
			// The text is not quoted, since it may be a secret.
			return 0, errors.New("--header: write one line, as in 'Authorization: Bearer TOKEN'")
		}
		socket.Header.Add(name, strings.TrimSpace(value))
	}
	if f.isJob() {
		return f.runAsJob(f, p, false)
	}
	p.Outbox.Once = f.Once
	p.expireByDefault()
	p.connect()
	socket.Options = p.options
	return p.watch(socket), nil
}
