package source

import (
	"net"
	"unsafe"

	"golang.org/x/sys/unix"
)

// droppedDatagrams returns how many the kernel has had no room for.
func droppedDatagrams(socket *net.UDPConn) uint32 {
	var info [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(info))
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_, _, _ = unix.Syscall6(unix.SYS_GETSOCKOPT, fd, unix.SOL_SOCKET, unix.SO_MEMINFO,
				uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
		})
	}
	return info[unix.SK_MEMINFO_DROPS]
}
