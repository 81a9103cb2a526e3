package inspect

import (
	"cmp"
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"flumetail/internal/route"
)

// addresses adds an abstract socket to the one in the state folder. It also works
// where that folder is missing, or its path too long for a socket.
func addresses(home route.Home) []string {
	return []string{socketFile(home), "@" + hostWideName(home)}
}

// admit stands in for the permissions that an abstract socket lacks.
func admit(conn conn) error {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return err
	}
	var peer *unix.Ucred
	controlErr := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err := cmp.Or(controlErr, err); err != nil {
		return err
	}
	if self := os.Geteuid(); peer.Uid != 0 && int(peer.Uid) != self {
		return fmt.Errorf("only root and its own user (uid %d) may see its status", self)
	}
	return nil
}
