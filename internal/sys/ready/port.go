package ready

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"time"

	"evt/internal/sys/endpoint"
)

// holdTime is how long a silent connection must stay open. A forwarder, such as
// Docker's or ssh's, accepts first and hangs up when it finds no server behind it.
const holdTime = 250 * time.Millisecond

var errHungUp = errors.New("accepts connections, but closes them at once")

// Port checks that [HOST:]PORT accepts a connection and keeps it.
func Port(text string) (Check, error) {
	address := text
	if !strings.Contains(text, ":") {
		address = ":" + text
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || !endpoint.ValidPort(port) || strings.ContainsAny(host, "/@ ") {
		return Check{}, errors.New("write a number from 1 to 65535, or HOST:PORT, as in 5432, db:5432 or [::1]:5432; a URL goes after --http")
	}
	host = cmp.Or(host, "localhost")
	name := "port " + strings.TrimPrefix(text, ":")
	try := func(ctx context.Context) result {
		return result{err: connect(ctx, net.JoinHostPort(host, port))}
	}
	return Check{Name: name, Sign: name + " accepts connections", Host: host, Port: port, try: try}, nil
}

// SamePort reports that two checks connect to one port. Different names, such as
// a.localhost and b.localhost, may be different servers behind one proxy.
func (c Check) SamePort(other Check) bool {
	return c.Port != "" && strings.TrimLeft(c.Port, "0") == strings.TrimLeft(other.Port, "0") && plainHost(c.Host) == plainHost(other.Host)
}

func plainHost(host string) string {
	switch host {
	case "127.0.0.1", "::1", "0.0.0.0", "::":
		return "localhost"
	}
	return strings.ToLower(host)
}

// IsLocal reports that the check connects to this machine.
func (c Check) IsLocal(ctx context.Context) bool {
	return c.Port != "" && endpoint.IsLocal(ctx, c.Host)
}

func connect(ctx context.Context, address string) error {
	connection, err := endpoint.Dial(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer connection.Close()
	if err := connection.SetReadDeadline(time.Now().Add(holdTime)); err != nil {
		return err
	}
	// A greeting, such as MySQL's, is as good as silence.
	_, err = connection.Read(make([]byte, 1024))
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return errHungUp
	}
	return nil
}
