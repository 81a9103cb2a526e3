//go:build !linux

package source

import "net"

// droppedDatagrams returns zero: this system does not count them for a socket.
func droppedDatagrams(*net.UDPConn) uint32 { return 0 }
