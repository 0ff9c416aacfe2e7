package queue

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// ParseRequest decodes and validates a request. An unknown field is an error,
// so that a misspelt one is not silently ignored. The error is an *Error, and
// the request still has its RequestID if that could be read.
func ParseRequest(data []byte) (Request, error) {
	var r Request
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&r)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return r, refuse(Invalid, "%s must be %s", cmp.Or(wrong.Field, "the request"), jsonKind(wrong.Type))
	}
	if err != nil {
		return r, refuse(Invalid, "the request cannot be read: %.200s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return r, refuse(Invalid, "the request is followed by more text; send one JSON object")
	}
	return r, r.validate()
}

func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct:
		return "an object"
	}
	return "a whole number"
}

// validate checks all that does not depend on the state of the queue.
func (r Request) validate() error {
	switch {
	case r.Version != Version:
		return refuse(Invalid, "version must be %d", Version)
	case r.RequestID == "":
		return refuse(Invalid, "requestId is missing")
	case r.ExpectedRevision != nil && *r.ExpectedRevision < 0:
		return refuse(Invalid, "expectedRevision must not be negative")
	}
	return cmp.Or(checkRequestID(r.RequestID), r.Operation.validate())
}

func checkRequestID(id string) error {
	switch {
	case len(id) > MaxRequestID:
		return refuse(Invalid, "requestId is longer than %d bytes", MaxRequestID)
	case id != strings.ToValidUTF8(id, "") || strings.ContainsRune(id, 0):
		return refuse(Invalid, "requestId must be UTF-8 text without NUL")
	}
	return nil
}

// shapes lists the fields of each type of operation.
var shapes = map[string]struct{ required, optional []string }{
	OpEnqueue:    {[]string{"lane"}, []string{"text", "images", "paused", "tail"}},
	OpEdit:       {optional: []string{"changes", "order", "editId", "open"}},
	OpEditBegin:  {required: []string{"id"}},
	OpEditSelect: {required: []string{"id"}},
	OpEditPatch:  {required: []string{"patch"}},
	OpRemove:     {required: []string{"id"}},
	OpReorder:    {required: []string{"id", "direction"}},
	OpMove:       {required: []string{"id", "index"}},
	OpLane:       {required: []string{"id", "lane"}},
	OpHold:       {required: []string{"id", "paused"}},
	OpModes:      {optional: []string{"steer", "followUp"}},

	OpSnapshot: {}, OpEditSave: {}, OpEditCancel: {}, OpDrain: {},
	OpPause: {}, OpResume: {}, OpSkip: {}, OpGracefulPause: {}, OpCancelGate: {},
}

func (op Operation) checkShape() error {
	shape, known := shapes[op.Type]
	if !known {
		return refuse(Invalid, "operation.type %.40q is none of %s", op.Type, strings.Join(slices.Sorted(maps.Keys(shapes)), ", "))
	}
	for _, field := range []struct {
		name  string
		given bool
	}{
		{"id", op.ID != ""}, {"lane", op.Lane != ""}, {"text", op.Text != ""}, {"images", len(op.Images) > 0},
		{"paused", op.Paused != nil}, {"patch", op.Patch != nil}, {"direction", op.Direction != 0},
		{"tail", op.Tail}, {"index", op.Index != nil}, {"steer", op.Steer != ""}, {"followUp", op.FollowUp != ""},
		{"changes", len(op.Changes) > 0}, {"order", len(op.Order) > 0}, {"editId", op.EditID != ""}, {"open", op.Open},
	} {
		switch required := slices.Contains(shape.required, field.name); {
		case required && !field.given:
			return refuse(Invalid, "%s needs operation.%s", op.Type, field.name)
		case field.given && !required && !slices.Contains(shape.optional, field.name):
			return refuse(Invalid, "%s does not take operation.%s", op.Type, field.name)
		}
	}
	return nil
}

func (op Operation) validate() error {
	if err := op.checkShape(); err != nil {
		return err
	}
	const longestRowID = len("follow-up-9223372036854775807")
	switch {
	case len(op.ID) > longestRowID:
		return refuse(Invalid, "id %.40q is not a row's id, such as follow-up-3", op.ID)
	case op.Type == OpEnqueue:
		return op.submission().validate()
	case op.Type == OpEdit:
		return op.validateEdit()
	case op.Type == OpEditPatch:
		return op.Patch.validate()
	case op.Type == OpLane:
		return checkLane(op.Lane)
	case op.Type == OpReorder && op.Direction != -1 && op.Direction != 1:
		return refuse(Invalid, "direction must be -1 or 1")
	case op.Type == OpMove && *op.Index < 0:
		return refuse(Invalid, "index must not be negative")
	case op.Type == OpModes && op.Steer == "" && op.FollowUp == "":
		return refuse(Invalid, "modes needs operation.steer or operation.followUp")
	}
	return cmp.Or(checkMode("steer", op.Steer), checkMode("followUp", op.FollowUp))
}

func (op Operation) validateEdit() error {
	switch {
	case len(op.EditID) > MaxRequestID:
		return refuse(Invalid, "editId is longer than %d bytes", MaxRequestID)
	case op.EditID == "" && (op.Open || len(op.Changes) == 0):
		return refuse(Invalid, "an edit that is open, or has no changes, needs operation.editId")
	}
	var ids, moved []string
	for _, c := range op.Changes {
		if err := c.validate(); err != nil {
			return err
		}
		ids = append(ids, c.ID)
		if c.Moved {
			moved = append(moved, c.ID)
		}
	}
	_, err := distinct("changes", ids)
	return cmp.Or(err, checkOrder(op.Order, moved))
}

// checkOrder refuses an order that does not give each of the rows one place.
func checkOrder(order, rowIDs []string) error {
	named, err := distinct("order", order)
	if i := slices.IndexFunc(rowIDs, func(id string) bool { return !named[id] }); err == nil && i >= 0 {
		return refuse(Invalid, "order must name row %.40q", rowIDs[i])
	}
	return err
}

func distinct(field string, ids []string) (map[string]bool, error) {
	seen := make(map[string]bool, len(ids))
	for _, id := range ids {
		if seen[id] {
			return nil, refuse(Invalid, "%s names row %.40q twice", field, id)
		}
		seen[id] = true
	}
	return seen, nil
}

func (op Operation) submission() Submission {
	return Submission{Lane: op.Lane, Text: op.Text, Images: op.Images, Paused: op.Paused != nil && *op.Paused}
}

func (s Submission) validate() error {
	if isEmpty(s.Text, s.Images) {
		return refuse(Invalid, "a row needs text or an image")
	}
	return Patch{Lane: &s.Lane, Text: &s.Text, Images: &s.Images}.validate()
}

func (p Patch) validate() error {
	row := Row{Lane: Steer}
	assign(&row.Lane, p.Lane)
	assign(&row.Text, p.Text)
	assign(&row.Images, p.Images)
	if err := cmp.Or(checkLane(row.Lane), checkTextSize("the row", len(row.Text))); err != nil {
		return err
	}
	for i, image := range row.Images {
		if err := image.validate(fmt.Sprintf("images[%d]", i)); err != nil {
			return err
		}
	}
	return nil
}

var imageType = regexp.MustCompile(`^(?i:image)/[\w.+-]+$`)

// A subtype has at most 127 characters. Counting in the pattern would slow every start.
const longestImageType = len("image/") + 127

func (image Image) validate(name string) error {
	switch {
	case image.Type != "image":
		return refuse(Invalid, `%s.type must be "image"`, name)
	case len(image.MimeType) > longestImageType || !imageType.MatchString(image.MimeType):
		return refuse(Invalid, "%s.mimeType must name an image type, such as image/png", name)
	case len(image.Data) > base64.StdEncoding.EncodedLen(MaxImageBytes):
		return refuse(TooLarge, "%s is larger than the limit of %d MiB an image", name, MaxImageBytes>>20)
	}
	if size, err := io.Copy(io.Discard, base64.NewDecoder(base64.StdEncoding, strings.NewReader(image.Data))); err != nil || size == 0 {
		return refuse(Invalid, "%s.data must be base64, without a data: prefix", name)
	}
	return nil
}

func checkLane(lane Lane) error {
	if lane != Steer && lane != FollowUp {
		return refuse(Invalid, "lane must be %q or %q", Steer, FollowUp)
	}
	return nil
}

func checkMode(name string, mode Mode) error {
	if mode != "" && mode != OneAtATime && mode != All {
		return refuse(Invalid, "%s must be %q or %q", name, OneAtATime, All)
	}
	return nil
}

func checkTextSize(what string, size int) error {
	if size > MaxRowText {
		return refuse(TooLarge, "%s has %d bytes of text, past the limit of %d MiB a row", what, size, MaxRowText>>20)
	}
	return nil
}
