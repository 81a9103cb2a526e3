// Package testkit drives an agent as a black box: files in, Avro RPC out.
// It shares no code with the product, so the two cannot share a misreading.
package testkit

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// Patience bounds every wait. It is no speed goal. $PATIENCE overrides it.
var Patience = func() time.Duration {
	if d, err := time.ParseDuration(os.Getenv("PATIENCE")); err == nil {
		return d
	}
	return 2 * time.Minute
}()

// Must fails the test on err.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls until ok holds, for at most Patience.
func Eventually(ok func() bool) bool {
	for end := time.Now().Add(Patience); !ok(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			return false
		}
	}
	return true
}

// WaitFor fails the test unless ok comes to hold.
func WaitFor(t testing.TB, what string, ok func() bool) {
	t.Helper()
	if !Eventually(ok) {
		t.Fatalf("waited %v for %s", Patience, what)
	}
}

// Root returns the top folder of the checkout that holds the working directory.
func Root(t testing.TB) string {
	dir, err := os.Getwd()
	Must(t, err)
	for !Exists(filepath.Join(dir, "go.mod")) {
		if dir == filepath.Dir(dir) {
			t.Fatal("the working directory is outside the checkout")
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Exists reports whether there is a file or folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// TempDir is t.TempDir, except that it works under Wine, where os.RemoveAll fails.
func TempDir(t testing.TB) string {
	if runtime.GOOS != "windows" {
		return t.TempDir()
	}
	dir, err := os.MkdirTemp("", "flumetail")
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Address returns the loopback address with the given port.
func Address(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// FreePort reserves a loopback port for the rest of the test. The port is below the
// ephemeral range, so that no outgoing connection takes it while its server is down.
// A listener on a twin port keeps other test processes from choosing it meanwhile.
func FreePort(t testing.TB) int {
	const first, count = 12000, 10000
	syscall.ForkLock.RLock() // a concurrent fork would keep the probe's listener alive
	defer syscall.ForkLock.RUnlock()
	for range 1000 {
		port := first + rand.N(count)
		twin, err := net.Listen("tcp", Address(port+count))
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = twin.Close() })
		if probe, err := net.Listen("tcp", Address(port)); err == nil {
			Must(t, probe.Close())
			return port
		}
	}
	t.Fatal("no free port")
	return 0
}

// Dial connects to a loopback port once something listens there.
func Dial(t testing.TB, port int) net.Conn {
	t.Helper()
	var conn net.Conn
	WaitFor(t, fmt.Sprint("a listener on port ", port), func() bool {
		conn, _ = net.Dial("tcp", Address(port))
		return conn != nil
	})
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// Get returns the body of a page on a loopback port, or nothing if there is no answer.
func Get(port int, path string) string {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+Address(port)+path, nil)
	if err != nil {
		return ""
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func listening(port int) bool {
	conn, err := net.Dial("tcp", Address(port))
	return err == nil && conn.Close() == nil
}
