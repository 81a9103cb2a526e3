package source

import (
	"encoding/binary"
	"io"
	"net"
	"strings"
	"testing"

	"flumetail/internal/config"
	"flumetail/internal/testkit"
)

const (
	scribeCall     = "\x80\x01\x00\x01\x00\x00\x00\x03Log\x00\x00\x00\x07\x0f\x00\x01\x0c" // up to the number of entries
	scribeReply    = "\x00\x00\x00\x14\x00\x00\x00\x03Log\x02\x00\x00\x00\x07\x08\x00\x00\x00\x00\x00"
	scribeOK       = scribeReply + "\x00\x00"
	scribeTryLater = scribeReply + "\x01\x00"
)

func sized(text string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(text)))) + text
}

func scribeLog(message string) string {
	return sized(scribeCall + "\x00\x00\x00\x01" + "\x0b\x00\x01" + sized("web") + "\x0b\x00\x02" + sized(message) + "\x00\x00")
}

func hearException(t *testing.T, c net.Conn, want string) {
	t.Helper()
	var size uint32
	testkit.Must(t, binary.Read(c, binary.BigEndian, &size))
	reply, err := io.ReadAll(io.LimitReader(c, int64(size)))
	if !strings.HasPrefix(string(reply), sized("Log")+"\x03\x00\x00\x00\x07") || !strings.Contains(string(reply), want) {
		t.Fatalf("heard %q (%v), want an exception with %q", reply, err, want)
	}
}

func TestScribeAnswersOKOnlyOnceSafe(t *testing.T) {
	t.Parallel()
	cfg, out := &config.Scribe{Listener: loopback(t)}, &fakeOutput{holding: true}
	stop := start(t, OpenScribe, cfg, testEnv(out))
	c := dial(t, cfg.Listener, scribeLog("one\n")+scribeLog("two"))
	if events := out.expect(t, "one\n"); events[0].Headers["category"] != "web" {
		t.Errorf("headers %v", events[0].Headers)
	}
	out.confirm(1)
	hear(t, c, scribeOK)
	out.await(t, 2)
	stop()
	hear(t, c, scribeTryLater)
	if out.withdrawn != 1 || out.repeatable != 2 {
		t.Errorf("withdrawn %d times; %d repeatable events", out.withdrawn, out.repeatable)
	}
}

func TestScribeRefusesACallThatHadNoTurn(t *testing.T) {
	cfg := &config.Scribe{Listener: loopback(t)}
	stop := start(t, func(cfg *config.Scribe, env Env) (Source, error) {
		s, err := OpenScribe(cfg, env)
		if s, ok := s.(*scribeSource); ok {
			s.intake.turn.TryAcquire(1)
		}
		return s, err
	}, cfg, testEnv(nil))
	c := dial(t, cfg.Listener, scribeLog(strings.Repeat("x", cfg.MaxFrameBytes))+scribeLog("waits"))
	hearException(t, c, "maxReadBufferBytes")
	stop()
	hear(t, c, scribeTryLater)
}

func TestScribeGoesOnAfterARefusal(t *testing.T) {
	cfg, out := &config.Scribe{Listener: loopback(t)}, new(fakeOutput)
	start(t, OpenScribe, cfg, testEnv(out))
	largest := strings.Repeat("x", cfg.MaxFrameBytes-len(scribeLog(""))+4)
	c := dial(t, cfg.Listener, scribeLog(largest+"x"))
	hearException(t, c, "maxReadBufferBytes")
	say(t, c, sized(scribeLog("torn")[4:30]))
	hearException(t, c, "malformed")
	hearEnd(t, dial(t, cfg.Listener, scribeLog("unframed")[4:]))
	say(t, c, scribeLog(largest))
	hear(t, c, scribeOK)
	out.expect(t, largest)
}
