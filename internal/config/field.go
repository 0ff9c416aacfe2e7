package config

import (
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// field is a key of the file, with the struct field that holds its value.
type field struct {
	name string
	reflect.StructField
}

func fieldsOf(t reflect.Type) (fields []field) {
	for f := range t.Fields() {
		if name := f.Tag.Get("json"); name != "" && name != "-" {
			fields = append(fields, field{name, f})
		}
	}
	return fields
}

// leaves yields every setting below t under its dotted key, with an Index that starts at t.
func leaves(prefix string, t reflect.Type) iter.Seq2[string, field] {
	return func(yield func(string, field) bool) {
		for _, f := range fieldsOf(t) {
			if f.Type.Kind() != reflect.Struct {
				if !yield(join(prefix, f.name), f) {
					return
				}
				continue
			}
			for key, leaf := range leaves(join(prefix, f.name), f.Type) {
				if leaf.Index = slices.Concat(f.Index, leaf.Index); !yield(key, leaf) {
					return
				}
			}
		}
	}
}

func join(prefix, name string) string {
	if prefix == "" {
		return name
	}
	return prefix + "." + name
}

func minimum(tag reflect.StructTag) int {
	n, _ := strconv.Atoi(tag.Get("min")) // no tag means 0
	return n
}

func enum(tag reflect.StructTag) []string {
	if choices := tag.Get("enum"); choices != "" {
		return strings.Split(choices, ",")
	}
	return nil
}
