package transcript

import (
	"hash/fnv"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Children is how far the files of a conversation's subagents have been
// counted. It is stored as JSON. The zero value has counted nothing.
//
// pi-subagents keeps those files, at any depth, in a folder named after the
// conversation's file. They are the only record of a child that still runs, or
// that nobody waits for. A tool that does wait repeats the child's cost in its
// result, and Count takes each such repetition off again.
type Children struct {
	// Offsets says where the counted part of each file ends, by a hash of its name.
	Offsets map[string]int64 `json:"offsets,omitempty"`
	// Replies is how many the model has given them in those parts.
	Replies int `json:"replies,omitempty"`
}

// Count returns the new position, and what subagents of the conversation in
// that file have spent since, beyond what UsageOf finds in the file itself. That
// is negative when the file repeats what an earlier call counted. A file that
// cannot be read is left for a later call. The receiver never changes.
func (c Children) Count(conversationFile string) (Children, Usage) {
	folder, ok := strings.CutSuffix(conversationFile, ".jsonl")
	if info, err := os.Stat(folder); !ok || err != nil || !info.IsDir() {
		return c, Usage{}
	}
	var total Usage
	moved, replies := map[string]int64{}, c.Replies
	count := func(path string, spent func(line) Usage) {
		// The name leaves out where sessions are kept, which differs between nodes.
		key := shortName(filepath.Base(folder) + strings.TrimPrefix(path, folder))
		if end, usage := countFrom(path, c.Offsets[key], spent); end != c.Offsets[key] {
			moved[key], total = end, total.Plus(usage)
		}
	}
	inside := "/" + filepath.Base(folder) + "/"
	// The conversation comes first, so that no cost is taken off before it was counted.
	count(conversationFile, func(l line) Usage { return l.refund(inside) })
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error { // the visitor never fails
		if err == nil && entry.Type().IsRegular() && filepath.Ext(name) == ".jsonl" {
			count(folder+"/"+name, func(l line) Usage {
				if l.get("message.role").Str == "assistant" {
					replies++
				}
				return UsageOf(l.data).Plus(l.refund(inside))
			})
		}
		return nil
	})
	if len(moved) == 0 {
		return c, Usage{}
	}
	next := Children{map[string]int64{}, replies}
	maps.Copy(next.Offsets, c.Offsets)
	maps.Copy(next.Offsets, moved)
	return next, total
}

func shortName(name string) string {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return strconv.FormatUint(hash.Sum64(), 36)
}

// countFrom sums a file's own entries after an offset, and returns where the last
// one ends. It reads backwards, so that what a fork copied is neither read nor
// passed: pi-subagents rewrites that part before the child starts.
func countFrom(path string, offset int64, spent func(line) Usage) (end int64, total Usage) {
	if info, err := os.Stat(path); err != nil || info.Size() <= offset {
		return offset, Usage{}
	}
	f, err := open(path)
	if err != nil {
		return offset, Usage{}
	}
	defer f.Close()
	h, err := f.header()
	if err != nil {
		return offset, Usage{}
	}
	end = offset
	err = backwards(f, f.size, func(l line) bool {
		switch {
		case l.offset < offset:
			return false
		case !l.isEntry():
			return true
		case l.isCopied(h):
			return false
		}
		end, total = max(end, l.end()+1), total.Plus(spent(l))
		return true
	})
	if err != nil {
		return offset, Usage{}
	}
	return end, total
}

// refund returns, as a negative, the part of a tool result's usage that belongs
// to children whose files are inside the folder. Any other child is known only
// from this result, so its part stands.
func (l line) refund(inside string) (refund Usage) {
	if l.get("message.role").Str != "toolResult" || !l.get("message.usage").Exists() {
		return refund
	}
	details := l.get("message.details")
	for _, run := range append([]gjson.Result{details}, details.Get("completions").Array()...) {
		for _, child := range run.Get("results").Array() {
			if !strings.Contains(child.Get("sessionFile").Str, inside) {
				continue
			}
			usage := child.Get("usage")
			refund.Cost -= finite(usage.Get("cost").Num)
			for _, kind := range []string{"input", "output", "cacheRead", "cacheWrite"} {
				refund.Tokens -= usage.Get(kind).Int()
			}
		}
	}
	return refund
}
