// Package shquote quotes text for a POSIX shell.
package shquote

import "strings"

// Word makes any text one word of a shell line.
func Word(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
