package session

import (
	"errors"
	"fmt"
)

// Why a session refuses. Others are *InvalidError, *queue.Error, the errors of
// package dialog and *cluster.Elsewhere.
var (
	ErrNotFound = errors.New("there is no such session")
	ErrArchived = errors.New("the session is archived; reopen it to go on")
	ErrClosing  = errors.New("pier is shutting down or handing this session over; try again")
	ErrStorage  = errors.New("storage failed")
	// ErrNoPi means that a request needed the session's pi, and could not have it.
	ErrNoPi = errors.New("pi is not available")
)

// RefusedError says why a request cannot be served as things stand. Nothing was changed.
type RefusedError struct {
	Message string
	// Files are those that conflict, if that is why.
	Files []string
	// InTheWay means that they are the user's own, which are not the agent's to move.
	InTheWay bool
}

func (e *RefusedError) Error() string { return e.Message }

func refused(format string, args ...any) error {
	return &RefusedError{Message: fmt.Sprintf(format, args...)}
}

// InvalidError refuses the value of a field. Nothing was changed.
type InvalidError struct {
	Field, Message string
}

func (e *InvalidError) Error() string { return e.Message }

func invalid(field, format string, args ...any) error {
	return &InvalidError{Field: field, Message: fmt.Sprintf(format, args...)}
}

func storageError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrStorage, err)
}
