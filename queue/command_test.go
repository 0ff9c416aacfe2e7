package queue

import "testing"

func TestACommandTakesNoFurtherLines(t *testing.T) {
	for text, taken := range map[string]bool{
		"/verify make\nold.txt -> new.txt": false,
		"/verify\r\nmake":                  false,
		"/verify make\n\nthen this":        false,
		"/compact\nthe next task":          false,
		"/commit\nthe next task":           false,
		"\n/verify make\n":                 true,
		"/verify make \\\r\n test":         true,
		"/commit Subject\r\n\r\nBody":      true,
		"/fix this\nand that":              true,
		"first\n/verify make":              true,
	} {
		if err := CheckLines(Row{Text: text}); (err == nil) != taken {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
