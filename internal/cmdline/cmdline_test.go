package cmdline

import (
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
)

func mustParse(t *testing.T, line string, more ...string) *Options {
	t.Helper()
	o, err := Parse(append(strings.Fields(line), more...))
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return o
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestSpellingsOfOneCommand(t *testing.T) {
	want := &Options{
		Command: Agent, Name: "a1", Files: []string{"x.conf"}, ConfDir: "conf",
		Properties: map[string]string{"a": "b=c", "d": ""}, LogFormat: "text", PollInterval: 30 * time.Second,
	}
	for _, line := range []string{
		"agent -n a1 -f x.conf -c conf -Da=b=c -Dd",
		"node --conf conf --conf-file x.conf --name a1 -Da=b=c -Dd=",
		"agent --name=a1 --conf-file=x.conf --conf=conf -Da=old -Da=b=c -Dd",
		"Agent -Conf conf -CONF-FILE x.conf -Name a1 -property a=b=c;d",
		"agent -Xmx20m -javaagent:j.jar=1 -agentlib:x -C lib --plugins-path p -n a1 -f x.conf -c conf -Da=b=c -Dd",
	} {
		equal(t, mustParse(t, line), want)
	}
}

func TestOwnOptions(t *testing.T) {
	equal(t, mustParse(t, "agent -f a -f b --once --no-reload-conf -i 5 -d --log.level=WARN --log.format json "+
		"--state-dir s --web.listen-address :1 --web.config.file w"), &Options{
		Command: Agent, Files: []string{"a", "b"}, Properties: map[string]string{}, Once: true, NoReload: true,
		PollInterval: 5 * time.Second, DryRun: true, LogLevel: slog.LevelWarn, logLevelSet: true, LogFormat: "json",
		StateDir: "s", WebListenAddress: ":1", WebConfigFile: "w",
	})
	check := mustParse(t, "check a.toml --connect")
	equal(t, check.Files, []string{"a.toml"})
	equal(t, check.Connect, true)
	equal(t, mustParse(t, "status -f a --json").JSON, true)
	equal(t, mustParse(t, "agent -h").Command, Help)
	equal(t, mustParse(t, "--version").Command, Version)
}

func TestArgumentsPassedThrough(t *testing.T) {
	o := mustParse(t, "avro-client -c conf -H h -p 1 -Dx=y -F f -Dirname d -Xmx1g -h")
	equal(t, o.Args, strings.Fields("-H h -p 1 -F f -Dirname d -h"))
	equal(t, o.Properties, map[string]string{"x": "y"})
	equal(t, mustParse(t, "service install -n a1 -Dx=y").Args, strings.Fields("install -n a1 -Dx=y"))
}

func TestStrayWordsAndLongDashes(t *testing.T) {
	o := mustParse(t, "agent –conf . -f x -n a1")
	equal(t, o.ConfDir, "")
	equal(t, len(o.Warnings), 2)
	equal(t, strings.Contains(o.Warnings[0], "long dash"), true)
}

func TestPropertiesThatStandForOptions(t *testing.T) {
	equal(t, mustParse(t, "agent -f x -Dflume.root.logger=DEBUG,console").LogLevel, slog.LevelDebug)
	equal(t, mustParse(t, "agent -f x --log.level info -Dflume.root.logger=DEBUG,console").LogLevel, slog.LevelInfo)
	for zone, want := range map[string]int{"GMT+8": 8 * 3600, "GMT-03:30": -3*3600 - 1800, "UTC": 0} {
		_, offset := time.Now().In(mustParse(t, "agent -f x -Duser.timezone="+zone).TimeZone).Zone()
		equal(t, offset, want)
	}
	equal(t, len(mustParse(t, "agent -f x -Duser.timezone=Nowhere").Warnings), 1)
}

func TestDryRunHidesValues(t *testing.T) {
	equal(t, mustParse(t, "agent -d -n a1 -f x -Dpassword=hunter2").DryRunText(), "flumetail agent -n a1 -f x -Dpassword=...")
}

func TestErrors(t *testing.T) {
	for line, want := range map[string]string{
		"":                                  "no command",
		"agnet":                             "did you mean agent?",
		"-n a1 agent":                       "the command comes first",
		"agent -n a1":                       "no configuration file",
		"agent –f x":                        "long dash",
		"run -f x":                          "the commands are agent, check",
		"agent --config x":                  "did you mean --conf-file?",
		"agent -c flume.conf":               "-c and --conf name the folder",
		"agent -n -f x":                     "-n needs a value",
		"agent -f x --web.listen-adress=:1": "did you mean --web.listen-address?",
		"agent -f x --log-level debug":      "did you mean --log.level?",
		"agent -f x --log.level loud":       "not debug, info, warn or error",
		"agent -f x --once=false":           "takes no value",
		"agent -f x --connect":              "an option of check",
		"agent -f x -i soon":                "not a number of seconds",
		"agent -n a1 -z zk:2181":            "ZooKeeper",
		"agent -n a1 --conf-uri http://x":   "save it to a file",
	} {
		if _, err := Parse(strings.Fields(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", line, err, want)
		}
	}
}

func confDir(t *testing.T, script string) string {
	if runtime.GOOS == "windows" {
		t.Skip("flume-env.sh needs a POSIX shell")
	}
	dir := filepath.Join(t.TempDir(), "my $conf")
	equal(t, os.Mkdir(dir, 0o700), nil)
	equal(t, os.WriteFile(filepath.Join(dir, "flume-env.sh"), []byte(script), 0o600), nil)
	return dir
}

func TestFlumeEnv(t *testing.T) {
	const script = `# options
echo noise
PORT=$(echo 41414)
export SITE="east 1"
JAVA_OPTS="-Xmx1g -Dflume.monitoring.port=$PORT"
JAVA_OPTS="$JAVA_OPTS -Da=script"
[ -d /absent ] && PORT=1
`
	for _, text := range []string{script, "\ufeff" + strings.ReplaceAll(script, "\n", "\r\n")} {
		t.Setenv("SITE", "")
		o := mustParse(t, "agent -f x -Da=line -c", confDir(t, text))
		equal(t, o.Properties, map[string]string{"flume.monitoring.port": "41414", "a": "line"})
		equal(t, o.Input().Env["SITE"], "east 1")
		equal(t, os.Getenv("PORT"), "")
	}
	for _, text := range []string{"exit 0", "exit 3"} {
		if _, err := Parse([]string{"agent", "-f", "x", "-c", confDir(t, text)}); err == nil {
			t.Errorf("%s: no error", text)
		}
	}
}

func TestFlumeEnvForPowerShell(t *testing.T) {
	env, _ := readPowerShell("", `# $JAVA_OPTS="-Dno=1"
$JAVA_OPTS="-Da=1" # first
$JAVA_OPTS = "$JAVA_OPTS -Db=2"
$java_opts += ' -Dc=3'
$env:SITE = 'east'
$FLUME_CLASSPATH=""`)
	equal(t, env, map[string]string{"JAVA_OPTS": "-Da=1 -Db=2 -Dc=3", "SITE": "east"})
}

func FuzzParse(f *testing.F) {
	f.Add("agent -n a1 -f x -Duser.timezone=GMT+8 -property a=b;c –x --log.level=info")
	f.Add("$env:A += \"$env:A b\"")
	f.Fuzz(func(t *testing.T, line string) {
		_, _ = readPowerShell("", line)
		o, err := parse(strings.Split(line, " "))
		if err == nil && o.Command == Agent && len(o.Files) == 0 {
			t.Error("an agent without a file")
		}
	})
}
