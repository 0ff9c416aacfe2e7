package sandbox

import (
	"errors"
	"os"
	"os/exec"
)

func self() string {
	program, _ := os.Executable() // starting it will tell
	return program
}

func startConfined(*exec.Cmd, Walls) error { return errors.New("pier has no sandbox for macOS") }

func means() Strength { return Strength{} }

func become(Walls, string, []string) error { return errors.New("pier has no sandbox for macOS") }
