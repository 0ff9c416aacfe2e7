package api

import (
	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session"
)

func (a *API) getRun(x exchange, _ *nothing) (client.Run, error) {
	return a.Sessions.Run(x.Context(), x.PathValue("id"), x.PathValue("row"))
}

func (a *API) getTaskDiff(x exchange, _ *nothing) (client.TaskDiff, error) {
	return a.Sessions.TaskDiff(x.Context(), x.PathValue("id"), x.PathValue("row"))
}

func (a *API) getDiff(x exchange, _ *nothing) (client.FolderDiff, error) {
	diff, err := a.Sessions.Diff(x.Context(), x.PathValue("id"))
	return diff, folderProblem("", err)
}

func undo(x exchange, s *session.Session, in *optional[client.Undo]) (client.Undone, error) {
	return s.Undo(x.Context(), requestID(x.Request), x.PathValue("row"), in.value())
}

func rewind(x exchange, s *session.Session, _ *optional[empty]) (client.Undone, error) {
	return s.Rewind(x.Context(), x.PathValue("row"))
}

func merge(x exchange, s *session.Session, in *optional[client.Merge]) (client.Merged, error) {
	return s.Merge(x.Context(), requestID(x.Request), in.value())
}
