package inspect

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"syscall"
	"time"

	"flumetail/internal/route"
	"flumetail/internal/statedir"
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

// conn is a Unix socket or a Windows pipe.
type conn interface {
	io.ReadWriteCloser
	SetDeadline(time.Time) error
}

// listener hands out connections. accept fails once ctx has ended.
type listener interface {
	accept(ctx context.Context) (conn, error)
	io.Closer
}

// hostWideName names an agent without its home or --state-dir, which whoever asks may not know.
func hostWideName(home route.Home) string {
	return fmt.Sprintf("flumetail-%x", sha256.Sum224([]byte(home.Agent+"\x00"+statedir.Fold(home.ConfigPath))))
}

// Serve answers Ask until stop is called. The caller holds the lock on home's folder,
// if that exists. An error means that Ask will not find this agent.
func Serve(home route.Home, status func() *Status) (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	var servers sync.WaitGroup
	listening := false
	for _, address := range addresses(home) {
		l, failure := listen(address)
		if failure != nil {
			err = failure
			continue
		}
		listening = true
		servers.Go(func() { answer(ctx, l, status) })
	}
	if listening {
		err = nil
	}
	return func() { cancel(); servers.Wait() }, err
}

// answer takes one client at a time, which bounds the memory of long lists of files.
func answer(ctx context.Context, l listener, status func() *Status) {
	defer l.Close()
	for ctx.Err() == nil {
		conn, err := l.accept(ctx)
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
		conn, err := dial(address)
		if errors.Is(err, fs.ErrPermission) {
			failure = fmt.Errorf("cannot ask the agent; run this as the agent's user or an administrator: %w", err)
		}
		if err == nil {
			return receive(conn)
		}
	}
	return nil, failure
}

func receive(conn conn) (*Status, error) {
	defer conn.Close()
	var r reply
	_ = conn.SetDeadline(time.Now().Add(socketTimeout))
	if err := json.NewDecoder(conn).Decode(&r); errors.Is(err, syscall.ECONNRESET) { // it stopped before our turn
		return nil, ErrNotRunning
	} else if err != nil {
		return nil, fmt.Errorf("the agent is running but does not answer: %w", err)
	}
	if r.Status == nil {
		return nil, fmt.Errorf("the agent is running, but %s", r.Refusal)
	}
	return r.Status, nil
}
