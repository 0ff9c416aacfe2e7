package workspace

import (
	"bufio"
	"context"
	"io"
	"strconv"
	"strings"
)

// blobs reads a list of objects in order, through one git process that works ahead.
type blobs struct {
	repository repository
	// names are those not yet read. An empty one stands for no file.
	names []string
	out   *bufio.Reader
	stop  func()
}

// next returns the zero version for what is missing or is no file.
func (b *blobs) next(ctx context.Context) (version, error) {
	if b.names[0] != "" && b.out == nil {
		if err := b.start(ctx); err != nil {
			return version{}, err
		}
	}
	name := b.names[0]
	if b.names = b.names[1:]; name == "" {
		return version{}, nil
	}
	head, err := b.out.ReadString('\n')
	kind, digits, _ := strings.Cut(strings.TrimSuffix(head, "\n"), " ")
	size, notSize := strconv.Atoi(digits)
	if err != nil || notSize != nil {
		return version{}, err
	}
	v := version{exists: kind == "blob", size: int64(size)}
	if !v.exists || size > maxFile {
		b.close() // another git costs less than the rest of a large file
		return v, nil
	}
	content := make([]byte, size+len("\n"))
	_, err = io.ReadFull(b.out, content)
	v.content, v.known = content[:size], true
	return v, err
}

func (b *blobs) start(ctx context.Context) error {
	var names strings.Builder
	for _, name := range b.names {
		if name != "" {
			names.WriteString(name + "\n")
		}
	}
	cmd := gitCommand(ctx, string(b.repository), "cat-file", "--batch=%(objecttype) %(objectsize)")
	cmd.Stdin = strings.NewReader(names.String())
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	b.out, b.stop = bufio.NewReaderSize(out, 64<<10), func() {
		_ = cmd.Process.Kill() // it only reads, and what it has not yet said is not wanted
		_ = cmd.Wait()
	}
	return nil
}

func (b *blobs) close() {
	if b.out != nil {
		b.stop()
		b.out = nil
	}
}
