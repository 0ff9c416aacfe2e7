package command

import (
	"errors"
	"strings"
)

func (r Runner) keepGoing(args string) (string, error) {
	switch word := strings.ToLower(args); {
	case r.KeepGoing == nil:
		return "", errors.New("/keep-going needs checkpoints to set a task aside, and `pier pi` takes none")
	case word == "" || word == "on":
		r.KeepGoing(true)
		return "A task that cannot be finished is set aside, until /keep-going off or the end of the queue.", nil
	case word == "off":
		r.KeepGoing(false)
		return "", nil
	}
	return "", errors.New("write /keep-going, or /keep-going off")
}
