package api

import (
	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/planfile"
	"github.com/pier/pier/internal/session"
)

func previewPlan(_ exchange, in *body[client.Plan]) (client.PlanPreview, error) {
	preview, err := planfile.Read(in.Body)
	if err != nil {
		return client.PlanPreview{}, problem.Invalid("plan", "%v", err)
	}
	return preview, nil
}

func stage(x exchange, s *session.Session, in *body[client.Plan]) (client.Staged, error) {
	return s.StagePlan(x.Context(), requestID(x.Request), in.Body)
}
