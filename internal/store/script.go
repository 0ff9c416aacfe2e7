package store

import (
	"cmp"
	"encoding/json"
	"strings"
)

// statement is one step of a write.
type statement struct {
	sql  string
	args []any
	// refusal, if set, makes the statement a condition: it must select or change
	// a row, or the write fails with this error.
	refusal error
}

func (s statement) selects() bool { return strings.HasPrefix(s.sql, "SELECT") }

// statementError blames one statement for a transaction that was rolled back.
type statementError struct {
	index int
	err   error
}

func (e *statementError) Error() string { return e.err.Error() }
func (e *statementError) Unwrap() error { return e.err }

// script is one atomic write.
type script struct {
	statements []statement
	// changed holds what watchers are told afterwards.
	changed []string
	// err is the first failure to encode a value.
	err error
}

func (s *script) exec(sql string, args ...any) {
	s.statements = append(s.statements, statement{sql: sql, args: args})
}

func (s *script) require(refusal error, sql string, args ...any) {
	s.statements = append(s.statements, statement{sql, args, refusal})
}

func (s *script) json(value any) []byte {
	data, err := json.Marshal(value)
	s.err = cmp.Or(s.err, err)
	return data
}

// size is about how many bytes the statements carry.
func size(statements []statement) (total int) {
	const overhead = 100
	for _, s := range statements {
		total += overhead
		for _, arg := range s.args {
			if data, ok := arg.([]byte); ok {
				total += len(data)
			}
		}
	}
	return total
}
