//go:build !windows

package inspect

import (
	"context"
	"net"
	"os"
	"path/filepath"

	"flumetail/internal/route"
)

func socketFile(home route.Home) string { return filepath.Join(home.StateDir, "status.sock") }

type socket struct{ net.Listener }

func listen(address string) (listener, error) {
	if filepath.IsAbs(address) {
		_ = os.Remove(address) // left by a crash
	}
	l, err := net.Listen("unix", address)
	return socket{l}, err
}

func (s socket) accept(ctx context.Context) (conn, error) {
	defer context.AfterFunc(ctx, func() { _ = s.Close() })()
	return s.Accept()
}

func dial(address string) (conn, error) { return net.DialTimeout("unix", address, socketTimeout) }
