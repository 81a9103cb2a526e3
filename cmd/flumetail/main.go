// Command flumetail sends log files and other events to an Apache Flume tier.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"flumetail/internal/cmdline"
	"flumetail/internal/config"
	"flumetail/internal/inspect"
)

// version is set by the linker.
var version string

const (
	exitFailure = 1
	exitUsage   = 2
)

// errReported is a failure that the user has been told of.
var errReported = errors.New("already reported")

// usageError is a mistake on the command line.
type usageError struct{ error }

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	err := dispatch(args)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		complain("", err.Error())
	}
	if errors.As(err, new(usageError)) {
		return exitUsage
	}
	return exitFailure
}

func dispatch(args []string) error {
	o, err := cmdline.Parse(args)
	if err != nil {
		return usageError{err}
	}
	if o.TimeZone != nil {
		time.Local = o.TimeZone
	}
	if o.Command != cmdline.Agent || o.DryRun {
		for _, warning := range o.Warnings {
			complain("warning: ", warning)
		}
	}
	if o.DryRun {
		_, err := fmt.Println(o.DryRunText())
		return err
	}
	switch o.Command {
	case cmdline.Agent:
		return runAgent(o)
	case cmdline.Check:
		return check(o)
	case cmdline.Status:
		return status(o)
	case cmdline.Convert:
		return convert(o)
	case cmdline.AvroClient:
		return avroClient(o)
	case cmdline.Service:
		return manageService(o.Args)
	case cmdline.Version:
		_, err = fmt.Printf("flumetail %s (%s, %s/%s)\n", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	case cmdline.Help:
		_, err = fmt.Print(cmdline.HelpText)
	}
	return err
}

func check(o *cmdline.Options) error {
	report := inspect.Check(context.Background(), o.Input(), o.StateDir, o.Connect)
	if err := show(report, o.JSON); err != nil {
		return err
	}
	if len(report.Errors) > 0 {
		return errReported
	}
	return nil
}

func status(o *cmdline.Options) error {
	status, err := inspect.FindStatus(o.Input(), o.StateDir)
	if err != nil {
		return err
	}
	return show(status, o.JSON)
}

func convert(o *cmdline.Options) error {
	toml, warnings, err := config.Convert(o.Input())
	for _, warning := range warnings {
		complain("warning: ", warning.String())
	}
	if err == nil {
		_, err = os.Stdout.Write(toml)
	}
	return err
}

func show(report interface{ WriteText(io.Writer) error }, asJSON bool) error {
	if !asJSON {
		return report.WriteText(os.Stdout)
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

func complain(prefix, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintln(os.Stderr, "flumetail: "+prefix+inspect.Plain(line))
	}
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}
