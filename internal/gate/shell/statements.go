package shell

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parse returns the statements before the first error. It takes all that the parser yields, which
// after an error in a here-document goes on even when told to stop.
func parse(code string) (statements []*syntax.Stmt, failure error) {
	for s, err := range syntax.NewParser().StmtsSeq(strings.NewReader(code)) {
		if failure = cmp.Or(failure, err); failure == nil {
			statements = append(statements, s)
		}
	}
	return statements, failure
}

// Statements returns the text, as it is written, of each command, pipeline and list in the line,
// until their lengths add up to the limit on text.
func Statements(line string) (texts []string) {
	if len(line) > maxLine {
		return nil
	}
	size := 0
	statements, _ := parse(line) // Analyze reports the error
	for _, top := range statements {
		syntax.Walk(top, func(node syntax.Node) bool {
			if s, ok := node.(*syntax.Stmt); ok && size <= maxText {
				text := line[s.Pos().Offset():min(int(s.End().Offset()), len(line))]
				texts, size = append(texts, strings.TrimRight(text, ";& ")), size+len(text)
			}
			return size <= maxText
		})
	}
	return texts
}
