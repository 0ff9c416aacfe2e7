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

func repair(x exchange, s *session.Session, _ *optional[empty]) (client.Accepted, error) {
	rowID, err := s.Repair(x.Context(), requestID(x.Request))
	return client.Accepted{OK: true, RowID: rowID}, err
}

func restore(x exchange, s *session.Session, in *optional[client.Restore]) (client.Restored, error) {
	return s.Restore(x.Context(), x.PathValue("row"), in.value())
}

func (a *API) getReport(x exchange, _ *nothing) (client.Report, error) {
	return a.Sessions.Report(x.Context(), x.PathValue("id"))
}
