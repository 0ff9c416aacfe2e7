package cli

import (
	"slices"

	"github.com/pier/pier/client"
)

type limitFlag struct {
	Limit int `short:"n" default:"50" help:"Show the latest so many. 0 shows all."`
}

// pastFlags belong to the commands that list a session's past, oldest first.
type pastFlags struct {
	limitFlag
	jsonFlag
	aloneFlags
}

// pages collects a list that comes in pages. A limit of zero takes all of it.
func pages[T any](limit int, read func(client.Page) (items []T, next string, err error)) ([]T, error) {
	const largest = 1000
	if limit < 0 {
		return nil, usagef("--limit must be a number of entries, or 0 for all")
	}
	all := []T{}
	for page := (client.Page{Limit: largest}); ; {
		if limit > 0 {
			page.Limit = min(largest, limit-len(all))
		}
		items, next, err := read(page)
		if all = append(all, items...); err != nil || next == "" || (limit > 0 && len(all) >= limit) {
			return all, err
		}
		page.Before = next
	}
}

// latest reads a list whose pages run from the newest entry back, and returns it
// oldest first.
func latest[T any](limit int, read func(client.Page) ([]T, string, error)) ([]T, error) {
	all, err := pages(limit, read)
	slices.Reverse(all)
	return all, err
}

func reversed[T any](items []T) []T {
	slices.Reverse(items)
	return items
}
