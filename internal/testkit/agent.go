package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Agent is flumetail or Java Flume, run as `flume-ng agent -n a1 -f Conf` in the
// folder of Conf, which is also its home. It can be started again once it has ended.
type Agent struct {
	Program string   // flumetail if empty
	Conf    string   // path of the configuration
	Line    []string // replaces `agent -n a1 -f Conf`
	Args    []string // appended to the command line
	Env     []string // added to the environment
	Limits  string   // ulimit flags, such as "-n 256"
	WebPort int      // where flumetail serves its metrics; 0 for nowhere

	t    testing.TB
	cmd  *exec.Cmd
	done chan struct{}
}

// NewAgent prepares an agent. The end of the test kills it, and shows its log on failure.
func NewAgent(t testing.TB, conf string) *Agent {
	a := &Agent{Conf: conf, t: t}
	t.Cleanup(func() {
		a.Kill()
		log := a.Log()
		if at := strings.Index(log, "WARNING: DATA RACE"); at >= 0 {
			t.Errorf("the agent has a data race:\n%.6000s", log[at:])
		} else if t.Failed() && log != "" {
			t.Logf("end of the log of %s:\n%s", conf, log[max(0, len(log)-3000):])
		}
	})
	return a
}

// Start launches the agent, with any arguments that are for this run alone.
func (a *Agent) Start(args ...string) {
	a.t.Helper()
	if a.Running() {
		a.t.Fatal("the agent is already running")
	}
	program := a.Program
	if program == "" {
		program = Binary(a.t)
	}
	line := a.Line
	if line == nil {
		line = []string{"agent", "-n", "a1", "-f", a.Conf}
	}
	line = slices.Concat([]string{program}, line, a.Args, args)
	if a.WebPort != 0 {
		line = append(line, "--web.listen-address="+Address(a.WebPort))
	}
	if a.Limits != "" {
		line = append([]string{"sh", "-c", "ulimit " + a.Limits + `; exec "$0" "$@"`}, line...)
	}
	log, err := os.OpenFile(a.Conf+".out", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	Must(a.t, err)
	defer log.Close()

	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Dir(a.Conf), log, log
	cmd.Env = slices.Concat(os.Environ(), []string{"HOME=" + cmd.Dir, "USERPROFILE=" + cmd.Dir, "GORACE=atexit_sleep_ms=0"}, a.Env)
	cmd.SysProcAttr = ownGroup()
	Must(a.t, cmd.Start())
	done := make(chan struct{})
	a.cmd, a.done = cmd, done
	go func() {
		_ = cmd.Wait() // Exit reports the code
		close(done)
	}()
}

// Stop asks the agent to end, and requires a clean exit.
func (a *Agent) Stop() {
	a.t.Helper()
	Must(a.t, terminate(a.cmd.Process))
	const javaOnSIGTERM = 143
	if code := a.Exit(); code != 0 && code != javaOnSIGTERM {
		a.t.Fatalf("asked to stop, the agent exited with %d", code)
	}
}

// Kill ends the agent and its children at once, if it is running.
func (a *Agent) Kill() {
	if a.Running() {
		killGroup(a.cmd.Process)
		<-a.done
	}
}

// Signal sends s to the agent.
func (a *Agent) Signal(s os.Signal) {
	a.t.Helper()
	Must(a.t, a.cmd.Process.Signal(s))
}

// Running reports whether the process is alive.
func (a *Agent) Running() bool {
	select {
	case <-a.done:
		return false
	default:
		return a.cmd != nil
	}
}

// Exit waits for the process to end and returns its exit code.
func (a *Agent) Exit() int {
	a.t.Helper()
	select {
	case <-a.done:
	case <-time.After(Patience):
		a.t.Fatalf("waited %v for the agent to exit", Patience)
	}
	return a.cmd.ProcessState.ExitCode()
}

// PID returns the process id of the latest run.
func (a *Agent) PID() int { return a.cmd.Process.Pid }

// Log returns everything that the agent has printed, in all its runs.
func (a *Agent) Log() string {
	b, _ := os.ReadFile(a.Conf + ".out")
	return string(b)
}

// WaitFor fails the test unless ok comes to hold. It gives up when the agent exits.
func (a *Agent) WaitFor(what string, ok func() bool) {
	a.t.Helper()
	WaitFor(a.t, what, func() bool {
		a.t.Helper()
		running := a.Running()
		if ok() {
			return true
		}
		if !running {
			a.t.Fatalf("the agent exited with %d while the test waited for %s", a.Exit(), what)
		}
		return false
	})
}

// AwaitLog waits until the agent has printed text.
func (a *Agent) AwaitLog(text string) {
	a.t.Helper()
	a.WaitFor(strconv.Quote(text)+" in the log", func() bool { return strings.Contains(a.Log(), text) })
}

// AwaitPort waits until the agent accepts TCP connections on a loopback port.
func (a *Agent) AwaitPort(port int) {
	a.t.Helper()
	a.WaitFor("a listener on "+Address(port), func() bool { return listening(port) })
}

// Metric scrapes WebPort and returns the sum of a metric's series, and whether it has any.
func (a *Agent) Metric(name string) (sum float64, found bool) {
	for line := range strings.Lines(Get(a.WebPort, "/metrics")) {
		if strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ") {
			_, number, _ := strings.CutLast(line, " ")
			value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
			Must(a.t, err)
			sum, found = sum+value, true
		}
	}
	return sum, found
}

// AwaitBacklog waits until so many bytes are on disk and not yet safe.
func (a *Agent) AwaitBacklog(bytes int) {
	a.t.Helper()
	a.WaitFor("a backlog of "+strconv.Itoa(bytes)+" bytes", func() bool {
		backlog, found := a.Metric("flumetail_backlog_bytes")
		return found && int(backlog) == bytes
	})
}

// AwaitMetric waits until the sum of a metric's series is at least n.
func (a *Agent) AwaitMetric(name string, n int) {
	a.t.Helper()
	a.WaitFor(name+" to reach "+strconv.Itoa(n), func() bool {
		sum, found := a.Metric(name)
		return found && int(sum) >= n
	})
}
