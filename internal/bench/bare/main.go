//go:build bench

// Bare is the least that a tailer can do: read, encode and write, with one batch per
// file in flight, and no checkpoint, rotation or retry. It shows what the machine allows.
package main

import (
	"bufio"
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"flag"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/klauspost/compress/zlib"
)

var (
	address  = flag.String("address", "", "the collector")
	pattern  = flag.String("files", "", "glob of the files to send, each once")
	batch    = flag.Int("batch", 1000, "lines in a call")
	deflate  = flag.Bool("deflate", false, "compress at level 6")
	protocol = flag.String("protocol", "", "text of the Avro protocol")
)

const packHead = 12 // serial, one buffer, its length

type client struct {
	mu      sync.Mutex
	out     io.Writer
	flush   func() error
	replies sync.Map // by serial, which is the file's number: chan struct{}
}

func main() {
	flag.Parse()
	conn, err := net.Dial("tcp", *address)
	check(err)
	c := &client{out: conn, flush: func() error { return nil }}
	if *deflate {
		z, err := zlib.NewWriterLevel(conn, 6)
		check(err)
		c.out, c.flush = z, z.Flush
	}
	hash := md5.Sum([]byte(*protocol))
	hello := append(append(make([]byte, packHead), hash[:]...), 2)
	hello = append(appendBytes(hello, []byte(*protocol)), hash[:]...)
	c.send(0, append(hello, 0, 0, 0)) // no handshake metadata, no call metadata, no message
	in := io.Reader(bufio.NewReader(conn))
	if *deflate {
		in, err = zlib.NewReader(in)
		check(err)
	}
	readPack(in, new(bytes.Buffer))
	go c.receive(in)

	for seen := map[string]bool{}; ; time.Sleep(50 * time.Millisecond) {
		paths, err := filepath.Glob(*pattern)
		check(err)
		for _, path := range paths {
			if !seen[path] {
				seen[path] = true
				go c.sendFile(uint32(len(seen)), path)
			}
		}
	}
}

func (c *client) sendFile(serial uint32, path string) {
	f, err := os.Open(path)
	check(err)
	defer f.Close()
	answered := make(chan struct{}, 1)
	answered <- struct{}{}
	c.replies.Store(serial, answered)

	headers := append(appendBytes(appendBytes([]byte{2}, []byte("file")), []byte(path)), 0)
	start := appendBytes(make([]byte, packHead+1), []byte("appendBatch"))
	start = binary.AppendVarint(start, int64(*batch))
	lines := bufio.NewReaderSize(f, 128<<10)
	for call := start; ; call = call[:len(start)] {
		for range *batch { // the files hold whole batches
			line, err := lines.ReadSlice('\n')
			if err != nil {
				return
			}
			call = appendBytes(append(call, headers...), line[:len(line)-1])
		}
		call = append(call, 0)
		<-answered
		c.send(serial, call)
	}
}

func (c *client) send(serial uint32, pack []byte) {
	binary.BigEndian.PutUint32(pack, serial)
	binary.BigEndian.PutUint32(pack[4:], 1)
	binary.BigEndian.PutUint32(pack[8:], uint32(len(pack)-packHead))
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := c.out.Write(pack)
	check(err)
	check(c.flush())
}

func (c *client) receive(in io.Reader) {
	for reply := new(bytes.Buffer); ; reply.Reset() {
		answered, _ := c.replies.Load(readPack(in, reply))
		if !bytes.Equal(reply.Bytes(), []byte{0, 0, 0}) {
			log.Fatalf("reply %x is not OK", reply)
		}
		answered.(chan struct{}) <- struct{}{}
	}
}

func readPack(in io.Reader, into *bytes.Buffer) (serial uint32) {
	var word [4]byte
	next := func() uint32 {
		_, err := io.ReadFull(in, word[:])
		check(err)
		return binary.BigEndian.Uint32(word[:])
	}
	serial = next()
	for range next() {
		_, err := io.CopyN(into, in, int64(next()))
		check(err)
	}
	return serial
}

func appendBytes(to, b []byte) []byte { return append(binary.AppendVarint(to, int64(len(b))), b...) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
