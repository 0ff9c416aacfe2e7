package config

import (
	"bytes"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"
)

// These functions edit a document that the reader has accepted, as a person would:
// no comment is lost or parted from what it describes, and a new item is laid out like the last.

// find returns the value at a path of members, or nil. A folder's name matches however it is spelt.
func find(v *hujson.Value, path []string) *hujson.Value {
	for _, name := range path {
		members := v.Value.(*hujson.Object).Members
		i := slices.IndexFunc(members, func(m hujson.ObjectMember) bool { return filepath.Clean(textOf(m.Name)) == name })
		if i < 0 {
			return nil
		}
		v = &members[i].Value
	}
	return v
}

// reach is find, but adds what is missing, with empty as the last value.
func reach(root *hujson.Value, path []string, empty hujson.ValueTrimmed) *hujson.Value {
	if found := find(root, path); found != nil {
		return found
	}
	last := len(path) - 1
	object := reach(root, path[:last], &hujson.Object{}).Value.(*hujson.Object)
	added := hujson.ObjectMember{
		Name:  hujson.Value{Value: hujson.String(path[last])},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: empty},
	}
	if n := len(object.Members); n > 0 {
		added.Name.BeforeExtra = spaceAfter(object.Members[n-1].Name, &object.AfterExtra)
		added.Value.AfterExtra = trailingComma(object.Members[n-1].Value)
	} else if object == root.Value { // a file begins with a line for each setting
		added.Name.BeforeExtra = slices.Concat(bytes.TrimRight(object.AfterExtra, " \t\n"), []byte("\n  "))
		object.AfterExtra = hujson.Extra("\n")
	}
	object.Members = append(object.Members, added)
	return &object.Members[len(object.Members)-1].Value
}

func textOf(v hujson.Value) string { return v.Value.(hujson.Literal).String() }

// addText appends a text to a list that lacks it.
func addText(list *hujson.Array, text string) {
	if slices.ContainsFunc(list.Elements, func(v hujson.Value) bool { return textOf(v) == text }) {
		return
	}
	added := hujson.Value{Value: hujson.String(text)}
	if n := len(list.Elements); n > 0 {
		added.BeforeExtra = spaceAfter(list.Elements[n-1], &list.AfterExtra)
		added.AfterExtra = trailingComma(list.Elements[n-1])
	}
	list.Elements = append(list.Elements, added)
}

// removeText takes each copy of a text out of a list.
func removeText(list *hujson.Array, text string) {
	for i, gone := range slices.Backward(list.Elements) {
		if textOf(gone) != text {
			continue
		}
		before := slices.Concat(gone.BeforeExtra, gone.AfterExtra)
		if list.Elements = slices.Delete(list.Elements, i, i+1); i < len(list.Elements) {
			list.Elements[i].BeforeExtra = closeGap(before, list.Elements[i].BeforeExtra)
			continue
		}
		if !isBlank(before) || !isBlank(list.AfterExtra) {
			list.AfterExtra = closeGap(before, list.AfterExtra)
		}
		if i > 0 && list.Elements[i-1].AfterExtra == nil {
			list.Elements[i-1].AfterExtra = trailingComma(gone)
		}
	}
}

func isBlank(space []byte) bool { return len(bytes.TrimSpace(space)) == 0 }

// closeGap joins the space and comments on both sides of a removed item, and leaves no empty line for it.
func closeGap(before, after hujson.Extra) hujson.Extra {
	if after = bytes.TrimLeft(after, " \t"); bytes.HasPrefix(after, []byte("\n")) {
		before = bytes.TrimRight(before, " \t\n")
	}
	return slices.Concat(before, after)
}

// trailingComma returns the AfterExtra that makes an item end as the last one did. hujson writes a comma unless it is nil.
func trailingComma(last hujson.Value) hujson.Extra {
	if last.AfterExtra == nil {
		return nil
	}
	return hujson.Extra{}
}

// spaceAfter returns what goes between the last item and a new one: a line of
// its own if the last has one. Comments that followed the last item stay with
// it, so they are taken from the space before the closing bracket.
func spaceAfter(last hujson.Value, closing *hujson.Extra) hujson.Extra {
	space := hujson.Extra(" ")
	if i := bytes.LastIndexByte(last.BeforeExtra, '\n'); i >= 0 && isBlank(last.BeforeExtra[i:]) {
		space = last.BeforeExtra[i:]
	}
	comments := (*closing)[:len(bytes.TrimRight(*closing, " \t\n"))]
	*closing = (*closing)[len(comments):]
	if len(comments) > 0 && space[0] != '\n' {
		space = hujson.Extra("\n")
	}
	return slices.Concat(comments, space)
}
