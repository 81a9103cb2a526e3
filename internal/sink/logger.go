package sink

import (
	"fmt"
	"log/slog"

	"flumetail/avrorpc"
)

// hexColumns is the width of a row of Flume's hex dump, in bytes.
const hexColumns = 16

// logger logs each event in Flume's form. The log's handler escapes what headers hold.
type logger struct {
	stateless
	log      *slog.Logger
	maxBytes int
	decoder  avrorpc.Decoder
	line     []byte
}

func (l *logger) commit(calls []call) error {
	for _, c := range calls {
		for _, span := range c.events {
			if err := l.decoder.Decode(span, l.print); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *logger) print(e avrorpc.Event) {
	line := append(appendJavaMap(append(l.line[:0], "Event: { headers:"...), e.Headers), " body:"...)
	if body := e.Body[:min(len(e.Body), l.maxBytes)]; len(body) > 0 {
		line = fmt.Appendf(line, " %- *X ", 3*hexColumns-1, body)
		for _, b := range body {
			if b < ' ' || b > '~' {
				b = '.'
			}
			line = append(line, b)
		}
	}
	l.line = line
	l.log.Info(string(line) + " }")
}
