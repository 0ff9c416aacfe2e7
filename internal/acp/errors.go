package acp

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pier/pier/client"
)

// The error codes of JSON-RPC and of the protocol.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeInvalidParams  = -32602
	codeInternal       = -32603
	codeCancelled      = -32800
	codeNotFound       = -32002
)

func invalid(format string, args ...any) error {
	return sdk.NewRequestError(codeInvalidParams, fmt.Sprintf(format, args...), nil)
}

// rpcError puts the cause in the message, which is the part that editors show.
func rpcError(err error) *sdk.RequestError {
	if made, ok := errors.AsType[*sdk.RequestError](err); ok || err == nil {
		return made
	}
	code := codeInternal
	refusal, refused := errors.AsType[*client.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		code = codeCancelled
	case !refused:
	case refusal.Status == http.StatusNotFound:
		code = codeNotFound
	case refusal.Status == http.StatusBadRequest, refusal.Status == http.StatusConflict, refusal.Status == http.StatusRequestEntityTooLarge:
		code = codeInvalidParams
	}
	return sdk.NewRequestError(code, err.Error(), nil)
}
