package cmdline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const flumeEnvTimeout = 30 * time.Second

// applyFlumeEnv takes over the variables and -D settings of ConfDir's flume-env script.
func (o *Options) applyFlumeEnv() error {
	name, read := "flume-env.sh", sourceShell
	if runtime.GOOS == "windows" {
		name, read = "flume-env.ps1", readPowerShell
	}
	path := filepath.Join(o.ConfDir, name)
	script, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		o.Warnings = append(o.Warnings, "ignoring -c: "+err.Error())
		return nil
	}
	env, err := read(path, strings.ReplaceAll(strings.TrimPrefix(string(script), "\ufeff"), "\r\n", "\n"))
	if err != nil {
		return fmt.Errorf("cannot run %s: %w", path, err)
	}
	fromCommandLine := maps.Clone(o.Properties)
	for word := range strings.FieldsSeq(env["JAVA_OPTS"] + " " + env["FLUME_JAVA_OPTS"]) {
		if setting, ok := strings.CutPrefix(word, "-D"); ok {
			o.setProperty(setting)
		}
	}
	maps.Copy(o.Properties, fromCommandLine)
	for name, value := range env {
		// The JVM's options may hold passwords, and the rest is the shell's own.
		if slices.Contains([]string{"JAVA_OPTS", "FLUME_JAVA_OPTS", "_", "SHLVL", "PWD", "OLDPWD"}, name) {
			continue
		}
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("%s: cannot export %q: %w", path, name, err)
		}
	}
	return nil
}

// sourceShell runs a script and returns the environment that it leaves. The shell's
// output is dropped, since its complaints quote lines that may hold passwords.
func sourceShell(path, script string) (map[string]string, error) {
	shell, err := exec.LookPath("bash")
	if err != nil {
		shell = "/bin/sh"
	}
	const report = `; export JAVA_OPTS FLUME_JAVA_OPTS; printf 'ran=\0'; command -p env -0`
	run := `JAVA_OPTS=; . "$0" >/dev/null`
	saved, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if string(saved) != script { // a shell chokes on CRLF and a BOM
		run = `JAVA_OPTS=; eval "$(command -p cat)" >/dev/null`
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), flumeEnvTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, shell, "-c", run+report, path)
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(script), time.Second
	out, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fmt.Errorf("%w; run it with bash to see why", err)
	}
	environ, ran := strings.CutPrefix(string(out), "ran=\x00")
	if !ran {
		return nil, errors.New("it ends the shell before flume-ng would start the agent")
	}
	return variables(strings.Split(environ, "\x00")), nil
}

// readPowerShell reads the plain assignments of a script: $JAVA_OPTS = "…", with = or +=,
// and $env:NAME = "…". It runs nothing.
func readPowerShell(_, script string) (map[string]string, error) {
	env := map[string]string{}
	for line := range strings.Lines(script) {
		target, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		target, appends := strings.CutSuffix(target, "+")
		target, value = strings.TrimSpace(target), strings.TrimSpace(value)
		var name string
		switch lower := strings.ToLower(target); {
		case lower == "$java_opts":
			name = "JAVA_OPTS"
		case strings.HasPrefix(lower, "$env:"):
			name = target[len("$env:"):]
		}
		if name == "" || strings.IndexAny(value, `"'`) != 0 {
			continue
		}
		quote := value[:1]
		value, _, _ = strings.Cut(value[1:], quote)
		if quote == `"` {
			value = strings.ReplaceAll(value, target, env[name])
		}
		if appends {
			value = env[name] + value
		}
		env[name] = value
	}
	return env, nil
}
