package confine

import (
	"fmt"
	"path/filepath"

	"github.com/pier/pier/internal/gate"
)

// This file remembers where a session's folder really is. A folder may lie in a place that commands can write,
// such as the temp folder, and one could replace it with a link to any other, which would then be open in its stead.

// pins is a folder in pier's data, with a file for each path that has been a confined session's folder.
const pins = "folders"

// pinOf returns the file that holds the real place of env.Cwd, and that place. Both are "" without a data folder.
func pinOf(env gate.Env) (file, folder string) {
	data := Scope{Env: env}.dataDir()
	if data == "" {
		return "", ""
	}
	file = filepath.Join(data, pins, digest(from("/", env.Cwd)))
	return file, read(file)
}

// Pin notes where env.Cwd leads, unless that is known. It then does what CheckPin does.
func Pin(env gate.Env) error {
	if file, folder := pinOf(env); file != "" && folder == "" {
		// The next call tries again. Until the disk takes a file, no confined command starts either.
		_ = keepFile(file, resolve(from("/", env.Cwd)))
	}
	return CheckPin(env)
}

// CheckPin fails if env.Cwd no longer leads to where it did.
func CheckPin(env gate.Env) error {
	file, folder := pinOf(env)
	if now := resolve(from("/", env.Cwd)); folder != "" && now != folder {
		return fmt.Errorf("the folder %s now leads to %s, and no longer to %s. A command may have made that link. If it is yours, delete %s", env.Cwd, now, folder, file)
	}
	return nil
}
