//go:build !linux

package inspect

import (
	"net"

	"flumetail/internal/route"
)

func addresses(home route.Home) []string { return []string{socketFile(home)} }

// admit leaves it to the permissions of the state folder.
func admit(net.Conn) error { return nil }
