package client

import "context"

// Runs lists the work of each row, newest first and without diffs.
func (c *Client) Runs(ctx context.Context, id string, p Page) (RunPage, error) {
	return get[RunPage](ctx, c, path("sessions", id, "runs")+p.query())
}

// Run returns the work of one row, with its diffs.
func (c *Client) Run(ctx context.Context, id, rowID string) (Run, error) {
	return get[Run](ctx, c, path("sessions", id, "runs", rowID))
}

// TaskDiff returns the changes of one of the report's tasks, as one diff for each file.
func (c *Client) TaskDiff(ctx context.Context, id, rowID string) (TaskDiff, error) {
	return get[TaskDiff](ctx, c, path("sessions", id, "tasks", rowID, "diff"))
}

// Diff returns the uncommitted work in a session's folder.
func (c *Client) Diff(ctx context.Context, id string) (FolderDiff, error) {
	return get[FolderDiff](ctx, c, path("sessions", id, "diff"))
}

// Undo takes a row's changes out of the folder, and keeps all later work. On a conflict nothing
// changes, and the error has the code CodeFilesConflict, with the files as its Fields.
func (c *Client) Undo(ctx context.Context, id, rowID string, how Undo) (Undone, error) {
	return post[Undone](ctx, c, path("sessions", id, "runs", rowID, "undo"), how)
}

// Rewind returns the folder and the conversation to just before a row.
func (c *Client) Rewind(ctx context.Context, id, rowID string) (Undone, error) {
	return post[Undone](ctx, c, path("sessions", id, "runs", rowID, "rewind"), struct{}{})
}

// Merge brings the work of a session's worktree, uncommitted too, into the branch that it began from. It refuses a conflict as Undo does.
func (c *Client) Merge(ctx context.Context, id string, how Merge) (Merged, error) {
	return post[Merged](ctx, c, path("sessions", id, "merge"), how)
}
