package command

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/picture"
	"github.com/pier/pier/queue"
)

// Prepare returns the function that turns a message into what p is given.
func Prepare(p *pi.Process) func(context.Context, queue.Row) (queue.Row, error) {
	return func(ctx context.Context, row queue.Row) (_ queue.Row, err error) {
		if row.Text, err = unscope(ctx, p, row.Text); err != nil {
			return row, err
		}
		return picture.FitRow(ctx, row)
	}
}

// unscope turns /pi:NAME into pi's own /NAME. It refuses a name that pi lacks,
// which pi would pass to the model as text.
func unscope(ctx context.Context, p *pi.Process, text string) (string, error) {
	name, scoped := strings.CutPrefix(strings.TrimSpace(text), "/pi:")
	if !scoped {
		return text, nil
	}
	var args string
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		// For pi, only a space ends the name of an extension's command.
		name, args = name[:end], " "+strings.TrimSpace(name[end:])
	}
	if has, err := piHas(ctx, p, name); err != nil {
		return "", err
	} else if !has {
		return "", fmt.Errorf("your pi has no command, template or skill /%.40s", name)
	}
	return "/" + name + args, nil
}

func checkUnambiguous(ctx context.Context, p *pi.Process, name string) error {
	has, err := piHas(ctx, p, name)
	if has {
		return fmt.Errorf("/%[1]s is ambiguous, because your pi has a command of that name: write /pier:%[1]s or /pi:%[1]s", name)
	}
	return err
}

func piHas(ctx context.Context, p *pi.Process, name string) (bool, error) {
	commands, err := piCommands(ctx, p)
	return slices.ContainsFunc(commands, func(c client.Command) bool { return c.Name == name }), err
}
