package formats

import (
	"fmt"
	"math"
	"testing"

	"github.com/tidwall/gjson"
)

// losses lists what was has and now lacks or has changed. Only objects may have grown.
func losses(path string, was, now gjson.Result) (lost []string) {
	switch {
	case was.IsObject() && now.IsObject():
		members := now.Map()
		for key, value := range was.Map() {
			lost = append(lost, losses(path+"."+key, value, members[key])...)
		}
	case was.IsArray() && now.IsArray() && len(was.Array()) == len(now.Array()):
		for i, value := range now.Array() {
			lost = append(lost, losses(fmt.Sprint(path, ".", i), was.Array()[i], value)...)
		}
	case was.Type == gjson.Number && now.Type == gjson.Number && math.Abs(was.Num-now.Num) < 1e-12: // costs may be summed in another order
	case was.Type == gjson.JSON || !now.Exists() || was.Value() != now.Value():
		lost = append(lost, fmt.Sprintf("%s was %.300s, and is now %.300s", path, was.Get("@ugly").Raw, now.Raw))
	}
	return lost
}

func expectKept(t *testing.T, name string, was, now gjson.Result) {
	t.Helper()
	for _, loss := range losses(name, was, now) {
		t.Error(loss)
	}
}

func TestOnlyNewFieldsPassAsKept(t *testing.T) {
	was := gjson.Parse(`{"a": [1, {"b": "x"}], "c": false, "d": null}`)
	for now, want := range map[string]int{
		`{"a": [1, {"b": "x", "new": 1}], "c": false, "d": null, "new": 1}`: 0,
		`{"a": [2, {"b": "y"}], "c": true, "d": 0}`:                         4,
		`{"a": [1, {"b": "x"}, 3], "c": false, "d": null}`:                  1,
		`{"a": ["1", {}]}`: 4,
		`[]`:               1,
	} {
		if lost := losses("", was, gjson.Parse(now)); len(lost) != want {
			t.Errorf("%s: got %q, want %d losses", now, lost, want)
		}
	}
}
