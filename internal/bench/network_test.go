//go:build bench && linux

package bench

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	. "flumetail/internal/testkit"
)

// listen configures a network source, whose key for the address differs by type.
func listen(sourceType, addressKey string) func(*trial) {
	return func(tr *trial) {
		tr.port = FreePort(tr.t)
		tr.extra = []string{Under("a1.sources.r1", "type = "+sourceType, addressKey+" = 127.0.0.1", fmt.Sprint("port = ", tr.port))}
	}
}

func (tr *trial) dial() net.Conn {
	tr.AwaitPort(tr.port)
	conn := Dial(tr.t, tr.port)
	Must(tr.t, conn.SetDeadline(time.Now().Add(Patience)))
	return conn
}

// requests encodes a dataset ahead of the measurement, a batch to a request.
func (tr *trial) requests(d dataset, encode func(lines [][]byte) []byte) (all [][]byte) {
	for lines := range d.chunks(tr.t, tr.w.batch) {
		all = append(all, encode(lines))
	}
	return all
}

func fromBareLoop(tr *trial, d dataset) figures {
	if firstRound := tr.want.count == 0; firstRound {
		sender := NewAgent(tr.t, tr.Path("sender"))
		tr.runBare(sender, tr.port)
		tr.AwaitPort(tr.port)
		sender.Start()
	}
	return fromFiles(tr, d)
}

func fromStream(tr *trial, d dataset) figures {
	conn := tr.dial()
	defer conn.Close()
	go func() { _, _ = io.Copy(io.Discard, conn) }() // netcat's replies
	return tr.timed(d, func() { tr.pour(d, conn) })
}

func fromScribe(tr *trial, d dataset) figures {
	calls := tr.requests(d, func(lines [][]byte) []byte {
		call := []byte("size" + "\x80\x01\x00\x01\x00\x00\x00\x03Log\x00\x00\x00\x01" + "\x0f\x00\x01\x0c")
		call = binary.BigEndian.AppendUint32(call, uint32(len(lines)))
		for _, line := range lines {
			call = append(call, "\x0b\x00\x01\x00\x00\x00\x03web"+"\x0b\x00\x02"...)
			call = append(append(binary.BigEndian.AppendUint32(call, uint32(len(line))), line...), 0)
		}
		call = append(call, 0)
		binary.BigEndian.PutUint32(call, uint32(len(call)-4))
		return call
	})
	conn := tr.dial()
	defer conn.Close()
	return tr.timed(d, func() {
		for _, call := range calls {
			_, err := conn.Write(call)
			Must(tr.t, err)
			var length uint32
			Must(tr.t, binary.Read(conn, binary.BigEndian, &length))
			reply, _ := io.ReadAll(io.LimitReader(conn, int64(length)))
			if !bytes.HasSuffix(reply, []byte("\x08\x00\x00\x00\x00\x00\x00\x00")) {
				tr.t.Fatalf("reply %q is not OK", reply)
			}
		}
	})
}

func fromHTTP(tr *trial, d dataset) figures {
	type event struct {
		Headers map[string]string `json:"headers"`
		Body    string            `json:"body"`
	}
	posts := tr.requests(d, func(lines [][]byte) []byte {
		events := make([]event, len(lines))
		for i, line := range lines {
			events[i] = event{map[string]string{"app": "web"}, string(line[:len(line)-1])}
		}
		post, err := json.Marshal(events)
		Must(tr.t, err)
		return post
	})
	tr.AwaitPort(tr.port)
	client := http.Client{Timeout: Patience}
	return tr.timed(d, func() {
		for _, post := range posts {
			response, err := client.Post("http://"+Address(tr.port), "application/json", bytes.NewReader(post))
			Must(tr.t, err)
			_, _ = io.Copy(io.Discard, response.Body)
			Must(tr.t, response.Body.Close())
			if response.StatusCode != http.StatusOK {
				tr.t.Fatal(response.Status)
			}
		}
	})
}

// fromDatagrams sends a hundred at a time, and lets the socket empty so that none is dropped.
func fromDatagrams(tr *trial, d dataset) figures {
	tr.WaitFor("the UDP socket", func() bool { return udpQueue(tr.port) != "" })
	conn, err := net.Dial("udp", Address(tr.port))
	Must(tr.t, err)
	defer conn.Close()
	bursts := d.chunks(tr.t, 100)
	return tr.timed(d, func() {
		deadline := time.Now().Add(Patience)
		for lines := range bursts {
			for _, line := range lines {
				_, err := conn.Write(line[:len(line)-1])
				Must(tr.t, err)
			}
			for udpQueue(tr.port) != "00000000:00000000" {
				if time.Sleep(200 * time.Microsecond); time.Now().After(deadline) {
					tr.t.Fatal("the agent stopped reading its socket")
				}
			}
		}
	})
}

// udpQueue returns the kernel's send and receive queue lengths of the socket on a port.
func udpQueue(port int) string {
	for _, name := range []string{"/proc/net/udp", "/proc/net/udp6"} {
		table, _ := os.ReadFile(name)
		for socket := range strings.Lines(string(table)) {
			if fields := strings.Fields(socket); strings.HasSuffix(fields[1], fmt.Sprintf(":%04X", port)) {
				return fields[4]
			}
		}
	}
	return ""
}
