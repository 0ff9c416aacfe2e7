package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Statements returns the text, as it is written, of each command, pipeline and list in the line,
// until their lengths add up to the limit on text.
func Statements(line string) (texts []string) {
	if len(line) > maxLine {
		return nil
	}
	size := 0
	for top, err := range syntax.NewParser().StmtsSeq(strings.NewReader(line)) {
		if err != nil {
			break
		}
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
