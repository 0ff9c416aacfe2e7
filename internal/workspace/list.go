// Package workspace lists what the folder of a session holds, and saves attached files there.
package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/workspace/git"
)

// maxWalked bounds the search of a folder that git does not list, such as a home.
const maxWalked = 50_000

// Files returns the paths in a folder that best match what was typed. It leaves
// out what git ignores.
func Files(ctx context.Context, dir, query string, limit int) ([]string, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	paths, err := allFiles(ctx, dir)
	if err != nil {
		return nil, err
	}
	query = strings.ToLower(query)
	var ranks [unmatched][]string
	for _, p := range paths {
		if rank := rankOf(strings.ToLower(p), query); rank < unmatched {
			ranks[rank] = append(ranks[rank], p)
		}
	}
	best := []string{}
	for _, rank := range ranks {
		if len(best) >= limit {
			break
		}
		slices.SortFunc(rank, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
		best = append(best, slices.Compact(rank)...) // git lists a conflicted file once for each side
	}
	return best[:min(len(best), max(limit, 0))], nil
}

// The ways in which a path matches, best first.
const (
	startsName = iota
	inName
	inPath
	scattered
	unmatched
)

func rankOf(file, query string) int {
	switch name := path.Base(file); {
	case strings.HasPrefix(name, query):
		return startsName
	case strings.Contains(name, query):
		return inName
	case strings.Contains(file, query):
		return inPath
	}
	for _, r := range query {
		var found bool
		if _, file, found = strings.Cut(file, string(r)); !found {
			return unmatched
		}
	}
	return scattered
}

func allFiles(ctx context.Context, dir string) ([]string, error) {
	if git.Top(dir) != "" {
		out, err := git.In(ctx, dir, os.Environ()).Run(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
		return git.Records(out), err
	}
	// Breadth first, so that the limit cuts the deepest files.
	var files []string
	for folders := []string{"."}; len(folders) > 0 && len(files)+len(folders) < maxWalked && ctx.Err() == nil; folders = folders[1:] {
		entries, _ := os.ReadDir(filepath.Join(dir, folders[0])) // one closed folder must not hide the rest
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() {
				files = append(files, path.Join(folders[0], name))
			} else if name[0] != '.' && name != "node_modules" {
				folders = append(folders, path.Join(folders[0], name))
			}
		}
	}
	return files, ctx.Err()
}

// Folders lists the folders in one, hidden ones last. It leaves Recent empty.
func Folders(dir string) (client.Folder, error) {
	if !filepath.IsAbs(dir) {
		return client.Folder{}, fmt.Errorf("%q is not an absolute path", dir)
	}
	dir = filepath.Clean(dir)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return client.Folder{}, err
	}
	var shown, hidden []string
	for _, entry := range entries {
		isDir := entry.IsDir()
		if entry.Type() == os.ModeSymlink {
			target, err := os.Stat(filepath.Join(dir, entry.Name()))
			isDir = err == nil && target.IsDir()
		}
		if isDir && entry.Name()[0] == '.' {
			hidden = append(hidden, entry.Name())
		} else if isDir {
			shown = append(shown, entry.Name())
		}
	}
	slices.SortStableFunc(shown, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	names := append([]string{}, slices.Concat(shown, hidden)...)
	return client.Folder{Path: dir, Parent: filepath.Dir(dir), Folders: names, Recent: []string{}}, nil
}
