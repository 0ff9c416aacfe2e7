package command

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/picture"
	"github.com/pier/pier/queue"
)

// Prepare turns the messages of a batch into what p is given. An extension's
// command goes alone, so it ends the batch unless it is first, as isCommand then says.
func Prepare(ctx context.Context, p *pi.Process, batch []queue.Row) (rows []queue.Row, isCommand bool, err error) {
	for _, row := range batch {
		if isCommand, err = IsExtensions(ctx, p, row); err != nil || isCommand && len(rows) > 0 {
			return rows, false, err
		}
		if row.Text, err = unscope(ctx, p, row.Text); err == nil {
			row, err = picture.FitRow(ctx, row)
		}
		rows = append(rows, row)
		if err != nil || isCommand {
			break
		}
	}
	return rows, isCommand, err
}

// IsExtensions reports whether pi would run a message as an extension's command.
func IsExtensions(ctx context.Context, p *pi.Process, row queue.Row) (bool, error) {
	name, slash := strings.CutPrefix(row.Text, "/")
	name, _, _ = strings.Cut(name, " ")
	if scoped, ok := strings.CutPrefix(strings.TrimSpace(row.Text), "/pi:"); ok && scoped != "" {
		name, slash = strings.Fields(scoped)[0], true
	}
	if !slash {
		return false, nil
	}
	commands, err := piCommands(ctx, p)
	return slices.ContainsFunc(commands, func(c client.Command) bool { return c.Name == name && c.Source == "extension" }), err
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
