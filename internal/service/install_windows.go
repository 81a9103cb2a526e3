package service

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
	"golang.org/x/sys/windows/svc/mgr"
)

const (
	restartDelay = 5 * time.Second
	// The registry values that hold the console's folders.
	workingValue = "WorkingDirectory"
	homeValue    = "Home"
)

// Install registers a service that starts this executable with args at boot, and
// again after a failure. Relative paths and ~ mean to it what they mean now.
func Install(name string, args []string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	manager, err := connect()
	if err != nil {
		return err
	}
	defer func() { _ = manager.Disconnect() }()
	service, err := manager.CreateService(name, executable, mgr.Config{
		DisplayName: name,
		Description: "Sends log files to Apache Flume collectors.",
		StartType:   mgr.StartAutomatic,
	}, args...)
	if err != nil {
		return fmt.Errorf("cannot create service %q: %w", name, err)
	}
	defer service.Close()

	_ = eventlog.Remove(name) // left by a service that was deleted by hand
	err = errors.Join(
		saveConsole(name),
		restartOnFailure(service),
		eventlog.InstallAsEventCreate(name, eventlog.Info|eventlog.Warning|eventlog.Error),
	)
	if err != nil {
		return fmt.Errorf("cannot set up service %q: %w", name, errors.Join(err, service.Delete()))
	}
	return nil
}

func restartOnFailure(service *mgr.Service) error {
	if err := service.SetRecoveryActions([]mgr.RecoveryAction{{Type: mgr.ServiceRestart, Delay: restartDelay}}, 0); err != nil {
		return err
	}
	err := service.SetRecoveryActionsOnNonCrashFailures(true)
	if errors.Is(err, windows.ERROR_INVALID_LEVEL) {
		return nil // Wine's service manager has no such setting
	}
	return err
}

// Uninstall stops a service and removes it. Its configuration and state stay.
func Uninstall(name string) error {
	manager, err := connect()
	if err != nil {
		return err
	}
	defer func() { _ = manager.Disconnect() }()
	service, err := manager.OpenService(name)
	if err != nil {
		return fmt.Errorf("cannot open service %q: %w", name, err)
	}
	defer service.Close()
	if err := stopService(service); err != nil {
		return fmt.Errorf("cannot stop service %q: %w", name, err)
	}
	if err := service.Delete(); err != nil {
		return fmt.Errorf("cannot delete service %q: %w", name, err)
	}
	if err := eventlog.Remove(name); err != nil && !errors.Is(err, registry.ErrNotExist) {
		return fmt.Errorf("cannot remove event source %q: %w", name, err)
	}
	return nil
}

func connect() (*mgr.Mgr, error) {
	manager, err := mgr.Connect()
	if err != nil {
		return nil, fmt.Errorf("cannot reach the service manager (run this as an administrator): %w", err)
	}
	return manager, nil
}

func stopService(service *mgr.Service) error {
	for deadline := time.Now().Add(pendingHint); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		status, err := service.Query()
		if err != nil || status.State == svc.Stopped {
			return err
		}
		if status.State == svc.Running {
			if _, err := service.Control(svc.Stop); err != nil && !errors.Is(err, windows.ERROR_SERVICE_NOT_ACTIVE) {
				return err
			}
		}
	}
	return fmt.Errorf("it is still running after %s", pendingHint)
}

func parametersKey(name string) string {
	return `SYSTEM\CurrentControlSet\Services\` + name + `\Parameters`
}

// saveConsole records the working and home folders. A service would otherwise get
// System32 and the system's profile, and miss Flume's position file.
func saveConsole(name string) error {
	working, err := os.Getwd()
	if err != nil {
		return err
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	key, _, err := registry.CreateKey(registry.LOCAL_MACHINE, parametersKey(name), registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	return errors.Join(key.SetStringValue(workingValue, working), key.SetStringValue(homeValue, home))
}

// restoreConsole applies what saveConsole recorded, if Install made this service.
func restoreConsole(name string) error {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, parametersKey(name), registry.QUERY_VALUE)
	if errors.Is(err, registry.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the service's parameters: %w", err)
	}
	defer key.Close()
	if home, _, err := key.GetStringValue(homeValue); err == nil {
		if err := os.Setenv("USERPROFILE", home); err != nil {
			return err
		}
	}
	if working, _, err := key.GetStringValue(workingValue); err == nil {
		return os.Chdir(working)
	}
	return nil
}
