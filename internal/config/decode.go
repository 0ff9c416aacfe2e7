package config

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pier/pier/internal/gate"
)

const (
	// maxNumber is the longest wait that pi's timers take: nearly 25 days.
	maxNumber   = math.MaxInt32
	maxProblems = 10
)

// document is a settings file as it was written, comments included.
type document struct {
	root hujson.Value
	text []byte
	// The file's own encoding and line ends, to write it back in.
	encoder transform.Transformer
	crlf    bool
}

func encoderOf(data []byte) transform.Transformer {
	switch {
	case bytes.HasPrefix(data, []byte("\ufeff")):
		return encoding.UTF8BOM.NewEncoder()
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return encoding.UTF16(encoding.LittleEndian, encoding.UseBOM).NewEncoder()
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return encoding.UTF16(encoding.BigEndian, encoding.UseBOM).NewEncoder()
	}
	return transform.Nop
}

func (doc document) encode() ([]byte, error) {
	text := doc.root.Pack()
	if doc.crlf {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	data, _, err := transform.Bytes(doc.encoder, text)
	return data, err
}

// webAddress is kept out of errors, as a webhook's is a secret.
var webAddress = regexp.MustCompile(`://[^\s"]+`)

func withoutAddresses(text string) string { return webAddress.ReplaceAllString(text, "://…") }

func parseDocument(data []byte) (document, error) {
	text, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), data)
	if err != nil {
		return document{}, err
	}
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return document{}, errors.New("the text is not UTF-8: save it as UTF-8")
	}
	doc := document{encoder: encoderOf(data), crlf: bytes.Contains(text, []byte("\r\n"))}
	// A comment ends only at LF, so with other line ends it would swallow settings.
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	doc.text = text
	if doc.root, err = hujson.Parse(text); err == nil {
		return doc, nil
	}
	if root, blankErr := hujson.Parse(append(text, "{}\n"...)); blankErr == nil && root.StartOffset == len(text) {
		doc.root = root
		return doc, nil
	}
	return document{}, fmt.Errorf("not JSON with comments: %s", withoutAddresses(strings.TrimPrefix(err.Error(), "hujson: ")))
}

// settings returns the defaults with the document's values over them, and the
// keys that it sets.
func (doc document) settings() (*Config, []string, error) {
	c, d := Default(), decoder{text: doc.text}
	d.decode("", doc.root, reflect.ValueOf(c).Elem(), "")
	return c, d.keys, errors.Join(d.problems...)
}

// decoder fills a Config and names the line and key of everything it refuses.
type decoder struct {
	text     []byte
	keys     []string
	problems []error
}

// lineError is a value that the reader refuses.
type lineError struct {
	line  int
	fault ValueError
}

func (e lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, &e.fault) }

func (d *decoder) refuse(at hujson.Value, key, format string, args ...any) {
	if len(d.problems) == maxProblems {
		return
	}
	if key == "" {
		key = "the file"
	}
	line := 1 + bytes.Count(d.text[:at.StartOffset], []byte("\n"))
	d.problems = append(d.problems, lineError{line, ValueError{key, fmt.Sprintf(format, args...)}})
}

func (d *decoder) decode(key string, v hujson.Value, into reflect.Value, tag reflect.StructTag) {
	literal, _ := v.Value.(hujson.Literal)
	mustBe := func(what string) { d.refuse(v, key, "must be %s, not %s", what, describe(v)) }
	switch into.Kind() {
	case reflect.Struct:
		if object, ok := v.Value.(*hujson.Object); ok {
			d.object(key, object, into)
		} else {
			mustBe("an object in { }")
		}
		return
	case reflect.Map:
		if object, ok := v.Value.(*hujson.Object); ok {
			d.folders(key, object, into)
		} else {
			mustBe("an object in { }")
		}
		return
	case reflect.Slice:
		if array, ok := v.Value.(*hujson.Array); ok {
			into.Set(reflect.ValueOf(d.rules(key, array)))
		} else {
			mustBe(`a list of rules, such as ["git push*"]`)
		}
	case reflect.Bool:
		if kind := literal.Kind(); kind != 't' && kind != 'f' {
			mustBe("true or false")
		}
		into.SetBool(literal.Bool())
	case reflect.String:
		text := strings.TrimSpace(literal.String())
		if enum(tag) != nil {
			text = strings.ToLower(text)
		}
		if want := wantedText(text, literal.Kind(), tag); want != "" && tag.Get("format") == "uri" {
			d.refuse(v, key, "must be %s", want) // even mistyped, it is a secret
		} else if want != "" {
			mustBe(want)
		}
		into.SetString(text)
	case reflect.Float64:
		n, err := strconv.ParseFloat(string(literal), 64)
		if err != nil || n < 0 {
			mustBe("a number, such as 2.50")
		}
		into.SetFloat(n)
	default:
		n, err := strconv.ParseFloat(string(literal), 64)
		if err != nil || n != math.Trunc(n) || n < float64(minimum(tag)) || n > maxNumber {
			mustBe(fmt.Sprintf("a whole number from %d to %d", minimum(tag), maxNumber))
		}
		into.SetInt(int64(n))
	}
	d.keys = append(d.keys, key)
}

func (d *decoder) object(key string, object *hujson.Object, into reflect.Value) {
	known, seen := fieldsOf(into.Type()), map[string]bool{}
	for _, member := range object.Members {
		name := member.Name.Value.(hujson.Literal).String()
		i := slices.IndexFunc(known, func(f field) bool { return f.name == name })
		switch {
		case i < 0:
			d.refuse(member.Name, strconv.Quote(join(key, name)), "is not a setting: %s", hint(name, known))
		case seen[name]:
			d.refuse(member.Name, join(key, name), "is set twice: keep one")
		default:
			seen[name] = true
			d.decode(join(key, name), member.Value, into.FieldByIndex(known[i].Index), known[i].Tag)
		}
	}
}

// folders fills a map whose keys are the paths of folders.
func (d *decoder) folders(key string, object *hujson.Object, into reflect.Value) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, member := range object.Members {
		name := member.Name.Value.(hujson.Literal).String()
		folder, value := reflect.ValueOf(filepath.Clean(name)), reflect.New(into.Type().Elem()).Elem()
		switch {
		case !filepath.IsAbs(name):
			d.refuse(member.Name, strconv.Quote(join(key, name)), "must be the absolute path of a folder")
		case into.MapIndex(folder).IsValid():
			d.refuse(member.Name, join(key, name), "is set twice: keep one")
		default:
			d.decode(join(key, name), member.Value, value, "")
			into.SetMapIndex(folder, value)
		}
	}
}

func (d *decoder) rules(key string, array *hujson.Array) (rules []string) {
	check := gate.CheckRestriction
	if strings.HasSuffix(key, ".allow") {
		check = gate.CheckRule
	}
	for i, element := range array.Elements {
		key := fmt.Sprintf("%s[%d]", key, i)
		if literal, _ := element.Value.(hujson.Literal); literal.Kind() != '"' {
			d.refuse(element, key, "must be a rule in quotes, not %s", describe(element))
		} else if i := indexInvisible(literal); i >= 0 {
			r, _ := utf8.DecodeRune(literal[i:])
			d.refuse(element, key, `holds the invisible character %U: retype it, or write \u%04x if you mean it`, r, r)
		} else if err := check(literal.String()); err != nil {
			d.refuse(element, key, "is wrong: %v", err)
		} else {
			rules = append(rules, literal.String())
		}
	}
	return rules
}

// indexInvisible finds what comes along with text copied from a web page, and
// makes a rule that looks right match nothing. In a rule over commands, the
// gate takes any space as a plain one.
func indexInvisible(rule hujson.Literal) int {
	exact := bytes.HasSuffix(rule, []byte(`)"`))
	return bytes.IndexFunc(rule, func(r rune) bool {
		return r <= 0xffff && unicode.Is(unicode.Cf, r) || exact && r != ' ' && unicode.IsSpace(r)
	})
}

// wantedText says what a text should have been, or nothing if it is fine.
func wantedText(text string, kind hujson.Kind, tag reflect.StructTag) string {
	switch choices := enum(tag); {
	case choices != nil && !slices.Contains(choices, text):
		return `one of "` + strings.Join(choices, `", "`) + `"`
	case kind != '"':
		return "text in quotes"
	case tag.Get("format") == "uri" && text != "":
		if u, err := url.Parse(text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return "an http or https address"
		}
	}
	return ""
}

func describe(v hujson.Value) string {
	switch value := v.Value.(type) {
	case hujson.Literal:
		return fmt.Sprintf("%.60s", withoutAddresses(string(value)))
	case *hujson.Array:
		return "a list"
	}
	return "an object"
}

// hint points from an unknown name to the setting that was probably meant: one
// that differs in case, punctuation or unit, here or elsewhere in the file.
func hint(name string, siblings []field) string {
	plain := func(s string) string {
		return strings.TrimSuffix(strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(s)), "ms")
	}
	last := plain(name[strings.LastIndex(name, ".")+1:])
	var names, meant []string
	for _, f := range siblings {
		if names = append(names, f.name); plain(f.name) == plain(name) {
			return "write " + strconv.Quote(f.name)
		}
	}
	for key, f := range leaves("", reflect.TypeFor[Config]()) {
		if plain(f.name) == last {
			meant = append(meant, key)
		}
	}
	if meant != nil {
		return "nest it as " + strings.Join(meant, " or ")
	}
	return "the keys here are " + strings.Join(names, ", ")
}
