package winservice

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"
	"github.com/kardianos/service"
	"golang.org/x/sys/windows"
)

const (
	restartDelay = "5s"
	// settleTime lets a service that cannot start fail before "start" reports on it.
	settleTime = 2 * time.Second
)

// Commands control an installed service. Each program adds its own "install".
type Commands struct {
	Uninstall uninstallCommand `cmd:"" help:"Stop and remove the service. Its data and configuration stay."`
	Start     startCommand     `cmd:"" help:"Start the service."`
	Stop      stopCommand      `cmd:"" help:"Stop the service."`
	Status    statusCommand    `cmd:"" help:"Say whether the service is running, and where its log is."`
}

// Install makes this program, with these arguments, a service that starts with Windows and after any failure.
// The private paths, which must be absolute, are closed to all but the system and administrators; missing ones become folders.
func Install(app *kong.Context, arguments []string, private ...string) error {
	name := app.Model.Name
	return control(&service.Config{
		Name: name, DisplayName: name, Description: app.Model.Help, Arguments: append(arguments, hostFlag),
		Option: service.KeyValue{
			service.StartType: service.ServiceStartAutomatic,
			service.OnFailure: service.OnFailureRestart, service.OnFailureDelayDuration: restartDelay,
		},
	}, func(s service.Service) error {
		if _, err := s.Status(); err == nil {
			return fmt.Errorf(`the service is installed already; to change it, first run "%s service uninstall"`, name)
		}
		for _, path := range append(private, home(name)) {
			if err := makePrivate(path); err != nil {
				return fmt.Errorf("close %s to other users: %w", path, err)
			}
		}
		if err := s.Install(); err != nil {
			return err
		}
		fmt.Printf("Installed. It starts with Windows, or now with \"%s service start\". Leave this program where it is.\n", name)
		return nil
	})
}

func makePrivate(path string) error {
	// Owned by the administrators, with full control for them and the system, passed down and not inherited.
	const rights = "O:BAD:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)"
	if filepath.Dir(path) == path {
		return errors.New("it is a whole drive; name a folder on it")
	}
	if _, err := os.Stat(path); err != nil {
		if err := os.MkdirAll(path, 0o700); err != nil {
			return err
		}
	}
	descriptor, err := windows.SecurityDescriptorFromString(rights)
	if err != nil {
		return err
	}
	owner, _, ownerErr := descriptor.Owner()
	list, _, err := descriptor.DACL()
	if err = errors.Join(ownerErr, err); err != nil {
		return err
	}
	const parts = windows.OWNER_SECURITY_INFORMATION | windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	return windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, parts, owner, nil, list, nil)
}

// control adds the remedy to the usual errors.
func control(config *service.Config, use func(service.Service) error) error {
	s, err := service.New(nil, config)
	if err == nil {
		err = use(s)
	}
	switch {
	case errors.Is(err, service.ErrNotInstalled):
		return fmt.Errorf(`%w; install it with "%s service install"`, err, config.Name)
	case errors.Is(err, windows.ERROR_ACCESS_DENIED), errors.Is(err, windows.ERROR_INVALID_OWNER):
		return fmt.Errorf(`%w; use a command prompt opened with "Run as administrator"`, err)
	}
	return err
}

func installed(app *kong.Context, use func(s service.Service, running bool) error) error {
	return control(&service.Config{Name: app.Model.Name}, func(s service.Service) error {
		status, err := s.Status()
		if err != nil {
			return err
		}
		return use(s, status == service.StatusRunning)
	})
}

type statusCommand struct{}

func (statusCommand) Run(app *kong.Context) error {
	return installed(app, func(_ service.Service, running bool) error {
		if !running {
			return fmt.Errorf("the service is not running; its log is %s", logFile(app.Model.Name))
		}
		fmt.Printf("The service is running. Its log is %s\n", logFile(app.Model.Name))
		return nil
	})
}

type startCommand struct{}

func (startCommand) Run(app *kong.Context) error {
	err := installed(app, func(s service.Service, running bool) error {
		if running {
			return nil
		}
		return s.Start()
	})
	if err != nil {
		return err
	}
	time.Sleep(settleTime)
	return statusCommand{}.Run(app)
}

type stopCommand struct{}

func (stopCommand) Run(app *kong.Context) error { return installed(app, stopIfRunning) }

func stopIfRunning(s service.Service, running bool) error {
	if !running {
		return nil
	}
	return s.Stop()
}

type uninstallCommand struct{}

func (uninstallCommand) Run(app *kong.Context) error {
	return installed(app, func(s service.Service, running bool) error {
		if err := stopIfRunning(s, running); err != nil {
			return err
		}
		return s.Uninstall()
	})
}
