package transcript

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/util/markdown"
)

// Export writes a session's conversations, oldest first. The format "md" is
// for people. "jsonl" is pi's own, with every branch, no torn line, and a
// stand-in for each lost parent.
func Export(w io.Writer, title string, files []string, format string) error {
	out := bufio.NewWriterSize(w, blockSize) // keeps the first error for Flush
	export := exportLines
	switch format {
	case "jsonl":
	case "md":
		export = exportMarkdown
		if title != "" {
			fmt.Fprintf(out, "# %s\n", clip.Line(title, len(title)))
		}
	default:
		return fmt.Errorf("unknown export format %q: use md or jsonl", format)
	}
	for i, path := range files {
		f, err := open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if i > 0 && format == "md" {
			fmt.Fprint(out, "\n---\n\n*New conversation*\n")
		}
		if err := errors.Join(export(out, f), f.Close()); err != nil {
			return err
		}
	}
	return out.Flush()
}

func exportLines(w *bufio.Writer, f file) error {
	finder := newGapFinder(f.Name())
	return forwards(f, 0, func(l line) bool {
		for _, mended := range finder.read(l) {
			if mended.writeTo(w) != nil {
				return false
			}
		}
		return true
	})
}

func exportMarkdown(w *bufio.Writer, f file) error {
	entries, err := f.lineage(leaf)
	if err != nil {
		return err
	}
	return f.storedAt(entries, func(l line) bool {
		if message, visible := l.convert("", whole); visible {
			writeMessage(w, message)
		}
		_, err := w.Write(nil) // nobody may be reading any more
		return err == nil
	})
}

var headings = map[string]string{
	"user": "User", "assistant": "Assistant", "bashExecution": "Shell",
	"compactionSummary": "Summary of the conversation so far", "branchSummary": "Summary of another branch",
}

func writeMessage(w io.Writer, m client.Message) {
	heading, known := headings[m.Role]
	switch {
	case m.Role == "toolResult" && m.IsError:
		fmt.Fprintf(w, "\n**Error from %s**\n", m.ToolName)
	case m.Role == "toolResult":
		fmt.Fprintf(w, "\n**Result of %s**\n", m.ToolName)
	case known:
		fmt.Fprintf(w, "\n## %s\n", heading)
	default:
		fmt.Fprint(w, "\n## Extension\n")
	}
	for _, part := range m.Content {
		switch {
		case part.Type == "image":
			fmt.Fprintf(w, "\n*Image (%s)*\n", part.Image.MimeType)
		case part.Type == "toolCall":
			fmt.Fprintf(w, "\n**Call of %s**\n", part.Name)
			writeFenced(w, "json", gjson.GetBytes(part.Arguments, "@pretty").Raw)
		case part.Thinking != "":
			fmt.Fprintf(w, "\n> %s\n", strings.ReplaceAll(strings.TrimSpace(part.Thinking), "\n", "\n> "))
		case m.Role == "toolResult" || m.Role == "bashExecution":
			writeFenced(w, "", part.Text)
		case part.Text != "":
			fmt.Fprintf(w, "\n%s\n", strings.TrimRight(part.Text, "\n"))
		}
	}
	if m.Diff != "" {
		writeFenced(w, "diff", m.Diff)
	}
	if m.ErrorMessage != "" {
		fmt.Fprint(w, "\n**Error**\n")
		writeFenced(w, "", m.ErrorMessage)
	}
}

func writeFenced(w io.Writer, language, text string) {
	fmt.Fprintf(w, "\n%s\n", markdown.Fenced(language, text))
}
