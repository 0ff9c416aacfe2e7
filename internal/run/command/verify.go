package command

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/util/environ"
	"github.com/pier/pier/queue"
)

// verify runs a /verify or an /until as the agent's shell would.
func (r Runner) verify(ctx context.Context, c queue.Command) (string, error) {
	line, tries, err := readCheck(c)
	if err != nil {
		return "", err
	}
	output, ran, err := r.check(ctx, line, line)
	if err == nil || !ran {
		return output, err
	}
	failure := &queue.CheckError{Err: err}
	if c.Name == "until" { // its row counts the tries down, so by now it is not what the user wrote
		failure.Name = line
	}
	if tries > 0 {
		failure.Again = UntilRow(line, tries-1)
		failure.Repair = Repair(queue.Row{Text: failure.Again}, err.Error())
		if c.Scope != "" { // the short form may be ambiguous
			failure.Again = "/" + c.Scope + ":" + failure.Again[1:]
		}
	}
	return output, failure
}

// check runs a line. Whether it is confined depends on the words of judged. ran says
// that it got to run: an error is then its exit status or its deadline, not a failure to start.
func (r Runner) check(ctx context.Context, judged, line string) (printed string, ran bool, err error) {
	shell, err := r.Host.Shell(ctx)
	if err != nil {
		return "", false, err
	}

	var output lastBytes
	status, err := r.Verify(ctx, judged, r.inShell(shell, line, &output))
	ran = err == nil || ctx.Err() != nil
	switch {
	case err == nil && status == 0:
		return output.String(), true, nil
	case err == nil:
		err = fmt.Errorf("exit status %d", status)
	}
	return output.String(), ran, fmt.Errorf("%w%s", err, strings.TrimRight("\n"+output.String(), "\n"))
}

func (r Runner) inShell(shell pi.Shell, line string, output io.Writer) sandbox.Command {
	return sandbox.Command{
		Args: []string{cmp.Or(shell.Path, "bash"), "-c", strings.TrimPrefix(shell.Prefix+"\n"+line, "\n")},
		Dir:  r.Cwd, Environ: withPath(r.Environ, shell.Bin), Output: output,
	}
}

func withPath(pairs []string, dir string) []string {
	path := environ.Get(pairs, "PATH")
	if dir == "" || slices.Contains(filepath.SplitList(path), dir) {
		return pairs
	}
	return append(slices.Clip(pairs), "PATH="+dir+string(filepath.ListSeparator)+path)
}

// lastBytes is the end of a command's output, fit to be stored.
type lastBytes struct{ clip.Tail }

func (b *lastBytes) String() string {
	// NUL is valid UTF-8, but no database column of text takes it.
	return strings.ReplaceAll(strings.ToValidUTF8(string(b.Tail), "\uFFFD"), "\x00", "")
}
