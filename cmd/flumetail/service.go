package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"flumetail/internal/cmdline"
	"flumetail/internal/service"
)

const serviceUsage = `usage: flumetail service install [--service-name NAME] -n AGENT -f FILE [OPTION]...
       flumetail service uninstall [--service-name NAME]`

func manageService(args []string) error {
	name, args, ok := cutServiceName(args)
	switch {
	case slices.Contains(args, "--help"), slices.Contains(args, "-h"):
		_, err := fmt.Println(serviceUsage)
		return err
	case ok && len(args) > 0 && args[0] == "install":
		command := append([]string{string(cmdline.Agent)}, args[1:]...)
		if _, err := cmdline.Parse(command); err != nil {
			return usageError{err}
		}
		if err := service.Install(name, command); err != nil {
			return err
		}
		_, err := fmt.Printf("Installed the service. Start it with: sc.exe start \"%s\"\n", name)
		return err
	case ok && slices.Equal(args, []string{"uninstall"}):
		return service.Uninstall(name)
	}
	return usageError{errors.New("expected service install or service uninstall; see flumetail service --help")}
}

// cutServiceName takes --service-name out of args. It fails if that has no value.
func cutServiceName(args []string) (name string, rest []string, ok bool) {
	const flag = "--service-name"
	for i, arg := range args {
		if name, found := strings.CutPrefix(arg, flag+"="); found {
			return name, slices.Concat(args[:i], args[i+1:]), name != ""
		}
		if arg == flag && i+1 < len(args) {
			return args[i+1], slices.Concat(args[:i], args[i+2:]), true
		}
	}
	return service.DefaultName, args, !slices.Contains(args, flag)
}
