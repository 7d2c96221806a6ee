package hook

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"evt/internal/agent/host"
)

// sendPatience is how long a host may take to accept a message.
const sendPatience = time.Minute

// send is how a detached waiter hands text to its host.
func send(route host.Route, text string) error {
	if route.Inbox != nil {
		return writeTo(route.Inbox, text)
	}
	ctx, cancel := context.WithTimeout(context.Background(), sendPatience)
	defer cancel()
	argv := slices.Concat(route.Command, []string{text})
	output, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s %s: %w: %s", filepath.Base(argv[0]), argv[1], err, bytes.TrimSpace(output))
	}
	return nil
}

func writeTo(inbox *host.Inbox, text string) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: inbox.Socket})
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(sendPatience)); err != nil {
		return err
	}
	_, err = conn.Write(inbox.Encode(text))
	if err := cmp.Or(err, conn.CloseWrite()); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, conn)
	return err
}
