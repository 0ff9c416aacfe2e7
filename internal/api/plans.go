package api

import (
	"errors"

	"github.com/pier/pier/client"
)

func previewPlan(exchange, *body[client.Plan]) (out client.PlanPreview, err error) {
	return out, errors.ErrUnsupported
}
