package config

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/config.schema.json")

// schemaOf describes a setting, whose default is value, as JSON Schema.
func schemaOf(value reflect.Value, tag reflect.StructTag) map[string]any {
	s := map[string]any{"description": tag.Get("doc")}
	switch value.Kind() {
	case reflect.Struct:
		properties := map[string]any{}
		for _, f := range fieldsOf(value.Type()) {
			properties[f.name] = schemaOf(value.FieldByIndex(f.Index), f.Tag)
		}
		s["type"], s["properties"], s["additionalProperties"] = "object", properties, false
		return s
	case reflect.Map:
		s["type"], s["propertyNames"] = "object", map[string]any{"pattern": "^/"}
		s["additionalProperties"] = schemaOf(reflect.Zero(value.Type().Elem()), `doc:"The rules of one folder."`)
		return s
	case reflect.Slice:
		s["type"], s["items"] = "array", map[string]any{"type": "string", "minLength": 1}
		return s
	case reflect.Bool:
		s["type"] = "boolean"
	case reflect.String:
		s["type"] = "string"
		if choices := enum(tag); choices != nil {
			s["enum"] = choices
		}
		if tag.Get("format") == "uri" {
			s["pattern"] = "^(https?://.+)?$"
		}
	case reflect.Float64:
		s["type"], s["minimum"] = "number", 0
	default:
		s["type"], s["minimum"], s["maximum"] = "integer", minimum(tag), maxNumber
	}
	s["default"] = value.Interface()
	return s
}

func TestPublishedSchemaMatchesTheReader(t *testing.T) {
	const path = "../../docs/config.schema.json"
	schema := schemaOf(reflect.ValueOf(*Default()), `doc:"pier's settings: JSON with comments."`)
	schema["$schema"], schema["title"] = "http://json-schema.org/draft-07/schema#", "pier"
	schema["allowComments"], schema["allowTrailingCommas"] = true, true
	want, err := json.MarshalIndent(schema, "", "  ")
	must(t, err)
	want = append(want, '\n')
	if *update {
		must(t, os.WriteFile(path, want, 0o644))
	}
	if have, _ := os.ReadFile(path); string(have) != string(want) {
		t.Error("docs/config.schema.json is out of date: run go test ./internal/config -update")
	}
}

func TestManualGivesEverySettingAndItsDefault(t *testing.T) {
	manual, err := os.ReadFile("../../docs/settings.md")
	must(t, err)
	var check func(prefix string, section reflect.Value)
	check = func(prefix string, section reflect.Value) {
		for _, f := range fieldsOf(section.Type()) {
			switch key, value := join(prefix, f.name), section.FieldByIndex(f.Index); {
			case key == "modes" || key == "projects" || key == "$schema":
			case value.Kind() == reflect.Struct:
				check(key, value)
			default:
				shown, _ := json.Marshal(value.Interface())
				row := "| `" + key + "` | `" + strings.Replace(string(shown), "null", "[]", 1) + "` |"
				if !strings.Contains(string(manual), row) {
					t.Errorf("docs/settings.md lacks the row %s", row)
				}
			}
		}
	}
	check("", reflect.ValueOf(*Default()))
}
