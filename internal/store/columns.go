package store

import (
	"encoding/json"
	"fmt"
	"time"
)

// Columns that hold bytes are read through these scanners, which both drivers
// accept.

// scanner receives a column's bytes, and must not keep them.
type scanner func([]byte) error

func (s scanner) Scan(column any) error {
	data, ok := column.([]byte)
	if !ok && column != nil {
		return fmt.Errorf("a column holds %T instead of bytes", column)
	}
	return s(data)
}

func asText(into *string) scanner {
	return func(data []byte) error {
		*into = string(data)
		return nil
	}
}

func asJSON(into any) scanner {
	return func(data []byte) error { return json.Unmarshal(data, into) }
}

// asDocument reads a stored document as the type that callers know.
func asDocument[D, T any](into *T, convert func(D) T) scanner {
	return func(data []byte) error {
		var document D
		err := json.Unmarshal(data, &document)
		*into = convert(document)
		return err
	}
}

// notNull keeps an empty value from being written as NULL.
func notNull(data []byte) []byte {
	if data == nil {
		return []byte{}
	}
	return data
}

func now() int64 { return time.Now().UnixMicro() }
