package schedule

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zones of its own
)

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	// The names of a machine's own zone mean something else on another.
	if err != nil || name == "" || name == "Local" || name == "localtime" {
		return nil, fmt.Errorf("%q is not the name of a time zone, such as Europe/Paris or UTC", name)
	}
	return zone, nil
}

// LocalZone returns the name of this process's time zone.
func LocalZone() (string, error) {
	const own = "/etc/localtime"
	name, set := os.LookupEnv("TZ")
	if name = strings.TrimPrefix(name, ":"); set && name == "" {
		return "UTC", nil
	}
	if !set || name == own {
		var err error
		if name, err = os.Readlink(own); errors.Is(err, fs.ErrNotExist) {
			return "UTC", nil
		} else if err != nil {
			text, _ := os.ReadFile("/etc/timezone") // without it, the name is refused below
			name = strings.TrimSpace(string(text))
		}
	}
	if _, below, ok := strings.Cut(name, "zoneinfo/"); ok {
		name = below
	}
	if _, err := loadZone(name); err != nil {
		return "", errors.New("this machine's time zone has no name: give one, such as Europe/Paris")
	}
	return name, nil
}
