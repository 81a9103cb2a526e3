package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"flumetail/internal/route"
)

const (
	socketTimeout = 15 * time.Second
	acceptRetry   = time.Second
)

// ErrNotRunning means that no agent answers.
var ErrNotRunning = errors.New("the agent is not running")

// reply is all that is said on the socket: the agent writes it and hangs up.
type reply struct {
	Status  *Status `json:"status,omitempty"`
	Refusal string  `json:"refusal,omitempty"`
}

func socketFile(home route.Home) string { return filepath.Join(home.StateDir, "status.sock") }

// Serve answers Ask until stop is called. The caller holds the lock on home's folder,
// if that exists. An error means that Ask will not find this agent.
func Serve(home route.Home, status func() *Status) (stop func(), err error) {
	_ = os.Remove(socketFile(home)) // left by a crash
	ctx, cancel := context.WithCancel(context.Background())
	var servers sync.WaitGroup
	listening := false
	for _, address := range addresses(home) {
		l, failure := net.Listen("unix", address)
		if failure != nil {
			err = failure
			continue
		}
		listening = true
		servers.Go(func() { answer(ctx, l, status) })
		servers.Go(func() { <-ctx.Done(); _ = l.Close() })
	}
	if listening {
		err = nil
	}
	return func() { cancel(); servers.Wait() }, err
}

// answer takes one client at a time, which bounds the memory of long lists of files.
func answer(ctx context.Context, l net.Listener, status func() *Status) {
	for ctx.Err() == nil {
		conn, err := l.Accept()
		if err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(acceptRetry):
			}
			continue
		}
		var r reply
		if err := admit(conn); err != nil {
			r.Refusal = err.Error()
		} else {
			r.Status = status()
		}
		release := context.AfterFunc(ctx, func() { _ = conn.Close() })
		_ = conn.SetDeadline(time.Now().Add(socketTimeout))
		_ = json.NewEncoder(conn).Encode(r) // the client reports a failure
		release()
		_ = conn.Close()
	}
}

// Ask returns the status of the running agent, or ErrNotRunning.
func Ask(home route.Home) (*Status, error) {
	failure := ErrNotRunning
	for _, address := range addresses(home) {
		conn, err := net.DialTimeout("unix", address, socketTimeout)
		if errors.Is(err, fs.ErrPermission) {
			failure = fmt.Errorf("cannot ask the agent; run this as the agent's user: %w", err)
		}
		if err == nil {
			return receive(conn)
		}
	}
	return nil, failure
}

func receive(conn net.Conn) (*Status, error) {
	defer conn.Close()
	var r reply
	_ = conn.SetDeadline(time.Now().Add(socketTimeout))
	if err := json.NewDecoder(conn).Decode(&r); err != nil {
		return nil, fmt.Errorf("the agent is running but does not answer: %w", err)
	}
	if r.Status == nil {
		return nil, fmt.Errorf("the agent is running, but %s", r.Refusal)
	}
	return r.Status, nil
}
