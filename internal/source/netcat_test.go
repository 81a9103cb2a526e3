package source

import (
	"net"
	"strings"
	"testing"

	"flumetail/internal/config"
	"flumetail/internal/testkit"
)

func netcatConfig(t *testing.T) *config.Netcat {
	return &config.Netcat{Listener: loopback(t), MaxLineLength: 512, AckEveryEvent: true, Encoding: config.UTF8}
}

func closeWrite(t *testing.T, c net.Conn) {
	t.Helper()
	tcp, _ := c.(*net.TCPConn)
	testkit.Must(t, tcp.CloseWrite())
}

func TestNetcatAnswersEveryLine(t *testing.T) {
	cfg, out := netcatConfig(t), new(fakeOutput)
	start(t, OpenNetcat, cfg, testEnv(out))
	lines := append(testkit.Lines("a", 3000), "cr\r", "", "\xff")
	c := dial(t, cfg.Listener, testkit.Text(lines)+"unterminated")
	closeWrite(t, c)
	hear(t, c, strings.Repeat("OK\n", len(lines)+1))
	hearEnd(t, c)
	out.expect(t, append(lines, "unterminated")...)
	if out.batches > 100 || out.repeatable > 0 {
		t.Errorf("%d batches, %d events that an outage would not spool", out.batches, out.repeatable)
	}
}

func TestNetcatRefusesWhatIsNotSafe(t *testing.T) {
	t.Parallel()
	cfg, out := netcatConfig(t), &fakeOutput{holding: true}
	stop := start(t, OpenNetcat, cfg, testEnv(out))
	c := dial(t, cfg.Listener, "a\nb\nhalf")
	out.await(t, 2)
	out.confirm(1)
	stop()
	hear(t, c, "OK\nFAILED: the source is stopping\n")
	hearEnd(t, c)
	out.expect(t, "a", "b")
}

func TestNetcatLimitCountsCharacters(t *testing.T) {
	for _, tooLong := range []string{"abcd\n", "😀😀\n", strings.Repeat("x", 1<<20)} {
		cfg, out := netcatConfig(t), new(fakeOutput)
		cfg.MaxLineLength = 4
		start(t, OpenNetcat, cfg, testEnv(out))
		c := dial(t, cfg.Listener, "日志行\n"+tooLong+"no\n")
		hear(t, c, "OK\nFAILED: Event exceeds the maximum length (4 chars, including newline)\n")
		hearEnd(t, c)
		hear(t, dial(t, cfg.Listener, "abc\n"), "OK\n")
		out.expect(t, "日志行", "abc")
		testkit.Must(t, c.Close())
	}
}

func TestNetcatEncoding(t *testing.T) {
	cfg, out := netcatConfig(t), new(fakeOutput)
	cfg.Encoding = "UTF-16LE"
	start(t, OpenNetcat, cfg, testEnv(out))
	hear(t, dial(t, cfg.Listener, "\x0a\x4e\n\x00"), "O\x00K\x00\n\x00")
	out.expect(t, "上")
}

func TestNetcatWithoutRepliesKeepsWhatArrivedBeforeTheStop(t *testing.T) {
	cfg, out := netcatConfig(t), &fakeOutput{full: make(chan struct{})}
	cfg.AckEveryEvent = false
	env := testEnv(out)
	stop := start(t, OpenNetcat, cfg, env)
	lines := testkit.Lines("a", 500)
	c := dial(t, cfg.Listener, testkit.Text(lines)+"half")
	testkit.WaitFor(t, "the connection", func() bool { return env.Metrics.OpenConnections.Load() == 1 })
	stop()
	hearEnd(t, c)
	out.expect(t, append(lines, "half")...)
}
