package ws

import (
	"fmt"

	"github.com/coder/websocket"
)

// The close codes by which servers refuse a client: IANA's two, and HTTP's plus 4000.
const (
	statusUnauthorized     websocket.StatusCode = 3000
	statusForbidden        websocket.StatusCode = 3003
	statusHTTPUnauthorized websocket.StatusCode = 4401
	statusHTTPForbidden    websocket.StatusCode = 4403
)

// A closeError is a close by the server that is not a normal one.
type closeError websocket.CloseError

// errorOfClose returns nil for a normal close.
func errorOfClose(closed websocket.CloseError) error {
	switch closed.Code {
	case websocket.StatusNormalClosure, websocket.StatusNoStatusRcvd:
		return nil
	case websocket.StatusPolicyViolation, statusUnauthorized, statusForbidden, statusHTTPUnauthorized, statusHTTPForbidden:
		return hopeless{closeError(closed)}
	}
	return closeError(closed)
}

func (e closeError) Error() string {
	if e.Reason == "" {
		return fmt.Sprintf("closed with code %d", e.Code)
	}
	return fmt.Sprintf("closed with code %d, %q", e.Code, e.Reason)
}

// restarts reports a server that expects its clients to come back.
func (e closeError) restarts() bool {
	return e.Code == websocket.StatusGoingAway || e.Code == websocket.StatusServiceRestart
}
