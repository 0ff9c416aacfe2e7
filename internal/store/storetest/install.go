package storetest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"
)

// condaPrefix is outside the checkout, which the user nobody may be unable to reach.
var condaPrefix = filepath.Join(os.TempDir(), "pier-postgresql-"+strconv.Itoa(os.Geteuid()))

// postgresPrograms returns the folder of PostgreSQL's programs, which it installs if
// they are missing.
func postgresPrograms() (string, error) {
	// The test binaries of several packages run at once.
	lock := flock.New(condaPrefix + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if dir := findPostgres(); dir != "" {
		return dir, nil
	}
	var failures []error
	for _, installer := range []string{
		"apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql",
		`umask 022 && micromamba create -y -p "$0" --override-channels -c conda-forge postgresql`,
	} {
		output, err := exec.Command("sh", "-c", installer, condaPrefix).CombinedOutput()
		if dir := findPostgres(); dir != "" {
			return dir, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w\n%s", installer, err, output))
	}
	return "", fmt.Errorf("the tests need PostgreSQL's server on PATH, and could not install it:\n%w", errors.Join(failures...))
}

func findPostgres() string {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin") // the pattern is well formed
	for _, dir := range append(append(filepath.SplitList(os.Getenv("PATH")), debian...), filepath.Join(condaPrefix, "bin")) {
		// Packages of the client alone may have initdb, but never the server.
		if server, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres")); err == nil {
			return filepath.Dir(server)
		}
	}
	return ""
}
