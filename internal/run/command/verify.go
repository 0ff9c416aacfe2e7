package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pier/pier/internal/util/environ"
)

// leash runs its second argument in the shell that is its first, and ends the whole process group when its
// input closes, which it does however pier ends.
const leash = `exec 3<&0 </dev/null
(read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 &
exec "$1" -c "$2" 3<&-`

// verify runs a command as the agent's shell would. The user wrote it, so the gate does not judge it.
func (r Runner) verify(ctx context.Context, line string) (string, error) {
	if line == "" {
		return "", errors.New("name a command, as in /verify make test")
	}
	shell, err := r.Host.Shell(ctx)
	if err != nil {
		return "", err
	}

	var output lastBytes
	cmd := exec.CommandContext(ctx, "sh", "-c", leash, "sh", cmp.Or(shell.Path, "bash"), strings.TrimPrefix(shell.Prefix+"\n"+line, "\n"))
	cmd.Dir, cmd.Env = r.Cwd, withPath(r.Environ, shell.Bin)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second // a job left behind may hold the output open
	if _, err := cmd.StdinPipe(); err != nil {
		return "", err
	}
	err = cmd.Run()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return output.String(), nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	return output.String(), fmt.Errorf("%w%s", err, strings.TrimRight("\n"+output.String(), "\n"))
}

func withPath(pairs []string, dir string) []string {
	path := environ.Get(pairs, "PATH")
	if dir == "" || slices.Contains(filepath.SplitList(path), dir) {
		return pairs
	}
	return append(slices.Clip(pairs), "PATH="+dir+string(filepath.ListSeparator)+path)
}

// lastBytes keeps the end of what is written to it, where failures are reported.
type lastBytes struct{ data []byte }

const outputKept = 8 << 10

func (b *lastBytes) Write(p []byte) (int, error) {
	b.data = append(b.data, p...)
	b.data = b.data[max(0, len(b.data)-outputKept):]
	return len(p), nil
}

func (b *lastBytes) String() string {
	// NUL is valid UTF-8, but no database column of text takes it.
	return strings.ReplaceAll(strings.ToValidUTF8(string(b.data), "\uFFFD"), "\x00", "")
}
