package inspect

import (
	"context"
	"errors"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"flumetail/internal/route"
)

// pipeAccess admits the system, administrators and the pipe's owner.
const pipeAccess = "D:P(A;;GA;;;SY)(A;;GA;;;BA)(A;;GA;;;OW)"

// addresses names a pipe, since Windows Server 2016 has no Unix sockets.
func addresses(home route.Home) []string { return []string{`\\.\pipe\` + hostWideName(home)} }

// admit leaves it to pipeAccess.
func admit(conn) error { return nil }

// pipe always has an instance waiting, so that its name never vanishes.
type pipe struct {
	name string
	next windows.Handle
}

func listen(address string) (listener, error) {
	first, err := newInstance(address, windows.FILE_FLAG_FIRST_PIPE_INSTANCE)
	return &pipe{address, first}, err
}

func newInstance(name string, flags uint32) (windows.Handle, error) {
	access, err := windows.SecurityDescriptorFromString(pipeAccess)
	if err != nil {
		return 0, err
	}
	attributes := windows.SecurityAttributes{SecurityDescriptor: access}
	attributes.Length = uint32(unsafe.Sizeof(attributes))
	return windows.CreateNamedPipe(windows.StringToUTF16Ptr(name), flags|windows.PIPE_ACCESS_OUTBOUND|windows.FILE_FLAG_OVERLAPPED,
		windows.PIPE_REJECT_REMOTE_CLIENTS, windows.PIPE_UNLIMITED_INSTANCES, 64<<10, 0, 0, &attributes)
}

func (p *pipe) accept(ctx context.Context) (conn, error) {
	if err := awaitClient(ctx, p.next); err != nil {
		return nil, err
	}
	next, err := newInstance(p.name, 0)
	if err != nil {
		return nil, err
	}
	connected := os.NewFile(uintptr(p.next), p.name)
	p.next = next
	return connected, nil
}

func awaitClient(ctx context.Context, instance windows.Handle) error {
	event, err := windows.CreateEvent(nil, 1, 0, nil)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(event) }()
	call := &windows.Overlapped{HEvent: event}
	err = windows.ConnectNamedPipe(instance, call)
	if errors.Is(err, windows.ERROR_IO_PENDING) {
		defer context.AfterFunc(ctx, func() { _ = windows.CancelIoEx(instance, call) })()
		return windows.GetOverlappedResult(instance, call, new(uint32), true)
	}
	if errors.Is(err, windows.ERROR_PIPE_CONNECTED) || errors.Is(err, windows.ERROR_NO_DATA) {
		return nil // a client came first, and may have gone again
	}
	return err
}

func (p *pipe) Close() error { return windows.CloseHandle(p.next) }

func dial(address string) (conn, error) {
	for deadline := time.Now().Add(socketTimeout); ; time.Sleep(10 * time.Millisecond) {
		file, err := os.OpenFile(address, os.O_RDONLY|windows.O_FILE_FLAG_OVERLAPPED, 0)
		if !errors.Is(err, windows.ERROR_PIPE_BUSY) || time.Now().After(deadline) {
			return file, err
		}
	}
}
