package planfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	jsonPattern = regexp.MustCompile(`^(?:\{\s*["/]|\[\s*[{"])`)
	// JSON that was copied from a chat has a fence around it, and some exports begin with a comment.
	wrappingPattern   = regexp.MustCompile("^(?:```(?i:json)?[ \t]*\n|(?://.*\n)+)")
	storyKeyPattern   = regexp.MustCompile(`(?i)"(?:user_?stories|stories|tasks|features|passes)"\s*:`)
	doneStatusPattern = regexp.MustCompile(`(?i)^(?:true|yes|1|done|completed?|passed|passing|closed|cancell?ed|skipped)$`)
)

type field struct {
	key   string
	value json.RawMessage
}

// object keeps the order of its fields, in which a person wrote them to be read.
type object []field

// objectOf returns nil for valid JSON of any other type.
func objectOf(value []byte) (o object) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		key, _ := decoder.Token()
		f := field{key: fmt.Sprint(key)}
		if decoder.Decode(&f.value) != nil {
			break
		}
		o = append(o, f)
	}
	return o
}

// take removes and returns the value of the first of the keys that has one.
func (o *object) take(keys ...string) json.RawMessage {
	for _, key := range keys {
		if i := slices.IndexFunc(*o, func(f field) bool { return strings.EqualFold(tidy(f.key), key) && textOf(f.value) != "" }); i >= 0 {
			value := (*o)[i].value
			*o = slices.Delete(*o, i, i+1)
			return value
		}
	}
	return nil
}

func textOf(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) == nil {
		return tidy(text)
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // a missing value gives no text
	return compact.String()
}

func (o object) String() string {
	var all []string
	for _, f := range o {
		var list []json.RawMessage
		if json.Unmarshal(f.value, &list) != nil {
			if text := textOf(f.value); text != "" {
				all = append(all, f.key+": "+text)
			}
		} else if len(list) > 0 {
			all = append(all, f.key+":")
			for _, value := range list {
				all = append(all, "- "+textOf(value))
			}
		}
	}
	return strings.Join(all, "\n")
}

type story struct {
	name, details string
	done          bool
	priority      float64
	ranked        bool
}

func storyOf(value json.RawMessage) (s story) {
	o := objectOf(value)
	if o == nil {
		return story{name: textOf(value)}
	}
	for _, key := range []string{"passes", "done", "completed", "status"} {
		s.done = doneStatusPattern.MatchString(textOf(o.take(key))) || s.done
	}
	id := textOf(o.take("id"))
	if s.name = textOf(o.take("title", "name", "story", "task", "description")); id != "" && s.name != "" {
		s.name = id + ": " + s.name
	}
	s.name = cmp.Or(s.name, id)
	priority, err := strconv.ParseFloat(textOf(new(slices.Clone(o)).take("priority")), 64)
	s.priority, s.ranked, s.details = priority, err == nil, o.String()
	return s
}

// stories reads a JSON list of stories, alone or in an object whose other fields are context. Any other text is left alone.
func (p *Plan) stories(text string, fresh bool) (found bool, err error) {
	if wrapping := wrappingPattern.FindString(text); wrapping != "" && storyKeyPattern.MatchString(text) {
		text = strings.Repeat("\n", strings.Count(wrapping, "\n")) + strings.TrimSuffix(text[len(wrapping):], "```") // lines keep their numbers
	}
	if !jsonPattern.MatchString(tidy(text)) {
		return false, nil
	}
	var value json.RawMessage
	if syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &value)); broken {
		if !storyKeyPattern.MatchString(text) {
			return false, nil
		}
		return true, fmt.Errorf("line %d is not valid JSON: %w", 1+strings.Count(text[:min(int(syntax.Offset), len(text))], "\n"), syntax)
	}
	top := objectOf(value)
	if top != nil {
		value = top.take("userStories", "user_stories", "stories", "tasks", "features", "items")
	}
	var list []json.RawMessage
	if json.Unmarshal(value, &list) != nil {
		return true, errors.New("the JSON has no list of stories: put them in userStories, stories or tasks")
	} else if len(list) > maxItems {
		return true, errTooMany
	}
	var open []story
	for _, value := range list {
		if s := storyOf(value); s.done {
			p.Skipped = append(p.Skipped, cmp.Or(s.name, s.details))
		} else {
			open = append(open, s)
		}
	}
	if !slices.ContainsFunc(open, func(s story) bool { return !s.ranked }) {
		slices.SortStableFunc(open, func(a, b story) int { return cmp.Compare(a.priority, b.priority) })
	}
	p.Rule, p.Title = byStories, textOf(new(slices.Clone(top)).take("title", "project", "name"))
	var context notes
	if text := top.String(); text != "" && len(list) > 0 {
		context.texts = []string{text}
	}
	pieces := make([]piece, len(open))
	for i, s := range open {
		pieces[i] = piece{paragraphs(s.name, s.details), &context}
	}
	err = p.add(pieces, fresh)
	p.reportUntold(&context)
	return true, err
}
