package api

import (
	"net/http"
	"reflect"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/queue"
)

func (a *API) routes() *table {
	t := newTable(a)
	a.sessionRoutes(t)
	a.queueRoutes(t)
	a.transcriptRoutes(t)
	a.reviewRoutes(t)
	a.workspaceRoutes(t)
	a.planRoutes(t)
	a.approvalRoutes(t)
	a.serverRoutes(t)
	a.nodeRoutes(t)
	t.seal()
	return t
}

var (
	anImage = shape{answers: content{"image/*": nil}}
	frames  = content{"text/event-stream": reflect.TypeFor[client.Frame]()}
)

const lastEventID = "In place of the Last-Event-ID header."

func (a *API) sessionRoutes(t *table) {
	typed(t, route{"POST /sessions", "createSession", "Create a session", atOwner | creates}, a.createSession)
	typed(t, route{"GET /sessions", "listSessions", "List or search sessions, newest first", 0}, a.listSessions)
	typed(t, route{"GET /sessions/{id}", "getSession", "Get a session", 0}, a.getSession)
	owned(t, route{"PATCH /sessions/{id}", "updateSession", "Change a session's settings", 0}, updateSession)
	owned(t, route{"DELETE /sessions/{id}", "archiveSession", "Stop a session and archive it", 0}, archiveSession)
	typed(t, route{"POST /sessions/{id}/fork", "forkSession", "Copy a conversation into a new session", atOwner | creates}, a.forkSession)
	owned(t, route{"POST /sessions/{id}/warm", "warmSession", "Get a pi ready for a session", selfKeyed}, warmSession)
	owned(t, route{"POST /sessions/{id}/abort", "abort", "Stop the run and park the queue", 0}, abort)
	owned(t, route{"GET /sessions/{id}/catalog", "getCatalog", "List the models and commands that pi offers", 0}, getCatalog)
	typed(t, route{"GET /sessions/{id}/jobs", "listJobs", "List what the session has left running", atOwner}, a.listJobs)
	typed(t, route{"DELETE /sessions/{id}/jobs", "endJobs", "End all of the session's jobs", atOwner}, a.endJobs)
	typed(t, route{"DELETE /sessions/{id}/jobs/{job}", "endJob", "End the job with that pid", atOwner}, a.endJob)
	typed(t, route{"GET /sessions/{id}/files", "findFiles", "Find paths in the folder", atOwner}, a.findFiles)
	t.raw(route{"GET /sessions/{id}/stream", "stream", "Follow a session", atOwner},
		shape{query: map[string]string{"lastEventId": lastEventID}, answers: frames}, a.stream)
	t.raw(route{"GET /events", "events", "Follow the session list and several sessions", 0},
		shape{query: map[string]string{"lastEventId": lastEventID, "session": "A session to follow. May be repeated."}, answers: frames}, a.events)
}

func (a *API) queueRoutes(t *table) {
	owned(t, route{"POST /sessions/{id}/messages", "send", "Run a message now, or queue it if the session is busy", selfKeyed}, a.send(session.Message))
	owned(t, route{"POST /sessions/{id}/steer", "steer", "Queue a message for the next model request", selfKeyed}, a.send(session.Steer))
	owned(t, route{"POST /sessions/{id}/follow_up", "followUp", "Queue a message last", selfKeyed}, a.send(session.FollowUp))
	owned(t, route{"GET /sessions/{id}/arrival", "getArrival", "Learn whether a message whose reply was lost was stored", 0}, arrival)
	owned(t, route{"POST /sessions/{id}/stage", "stage", "Queue the rows of a plan, all or none", selfKeyed}, stage)
	owned(t, route{"POST /sessions/{id}/requeue", "requeue", "Queue past rows again", selfKeyed}, requeue)
	owned(t, route{"POST /sessions/{id}/clear_queue", "clearQueue", "Take back every row that is not in flight", selfKeyed}, clearQueue)
	owned(t, route{"GET /sessions/{id}/queue", "getQueue", "Get the whole queue", 0}, getQueue)
	t.raw(route{"POST /sessions/{id}/queue", "operate", "Apply one operation to the queue", atOwner | selfKeyed}, shape{
		query:    map[string]string{"snapshot": "none leaves the snapshot out."},
		takes:    content{jsonType: reflect.TypeFor[queue.Request]()},
		answers:  content{jsonType: reflect.TypeFor[queue.Reply]()},
		refusals: []int{http.StatusBadRequest, http.StatusConflict},
	}, a.operate)
	typed(t, route{"GET /sessions/{id}/queue/rows/{row}", "getRow", "Get a row of the queue or its history", atOwner}, a.getRow)
	t.raw(route{"GET /sessions/{id}/queue/rows/{row}/images/{image}", "getRowImage", "Get a row's image", atOwner}, anImage, a.getRowImage)
	typed(t, route{"GET /sessions/{id}/history", "listHistory", "List the rows that left the queue, newest first", 0}, paged(a, a.Store.History))
	t.raw(route{"POST /attachments", "attach", "Upload a file for use in a message", upload}, shape{
		query:   map[string]string{"name": "The file's name, if the body is not a form."},
		takes:   content{"multipart/form-data": nil, "*/*": nil},
		answers: content{jsonType: reflect.TypeFor[client.Attachment]()},
	}, a.attach)
}

func (a *API) transcriptRoutes(t *table) {
	typed(t, route{"GET /sessions/{id}/messages", "listMessages", "Get a page of the transcript", 0}, a.listMessages)
	typed(t, route{"GET /sessions/{id}/commands", "listCommandRuns", "List the command rows that ran among the messages", 0}, a.listCommandRuns)
	typed(t, route{"GET /sessions/{id}/messages/{message}", "getMessage", "Get a message with nothing cut", 0}, a.getMessage)
	t.raw(route{"GET /sessions/{id}/messages/{message}/images/{image}", "getMessageImage", "Get a message's image", 0}, anImage, a.getMessageImage)
	t.raw(route{"GET /sessions/{id}/export", "export", "Download the whole transcript", 0}, shape{
		query:   map[string]string{"format": "md, the default, or jsonl."},
		answers: content{"text/markdown": nil, "application/jsonl": nil},
	}, a.export)
}

func (a *API) reviewRoutes(t *table) {
	typed(t, route{"GET /sessions/{id}/runs", "listRuns", "List the work of each row, newest first", 0}, paged(a, a.Sessions.Runs))
	typed(t, route{"GET /sessions/{id}/runs/{row}", "getRun", "Get one row's work, with its diffs", atOwner}, a.getRun)
	owned(t, route{"POST /sessions/{id}/runs/{row}/undo", "undo", "Take a row's changes out of the folder, and keep later work", 0}, undo)
	owned(t, route{"POST /sessions/{id}/runs/{row}/rewind", "rewind", "Return the folder and the conversation to before a row", 0}, rewind)
	typed(t, route{"GET /sessions/{id}/tasks/{row}/diff", "getTaskDiff", "Get a task's changes as one diff", atOwner}, a.getTaskDiff)
	typed(t, route{"GET /sessions/{id}/diff", "getDiff", "Get the folder's uncommitted work, or a worktree's beyond its base", atOwner}, a.getDiff)
	owned(t, route{"POST /sessions/{id}/merge", "merge", "Bring a worktree's work into the branch that it began from", 0}, merge)
}

func (a *API) workspaceRoutes(t *table) {
	typed(t, route{"GET /sessions/{id}/file", "getFile", "Read a file of the session's folder, or list a folder in it", atOwner}, a.getFile)
	t.raw(route{"GET /sessions/{id}/file/content", "getFileContent", "Download a file of the session's folder", atOwner},
		shape{query: map[string]string{"path": filePath}, answers: content{"application/octet-stream": nil, "image/*": nil}}, a.getFileContent)
	typed(t, route{"GET /sessions/{id}/terminals", "listTerminals", "List the session's terminals", atOwner}, a.listTerminals)
	owned(t, route{"POST /sessions/{id}/terminals", "openTerminal", "Start your shell in the folder, outside the sandbox", personal | creates}, a.openTerminal)
	typed(t, route{"GET /sessions/{id}/terminals/{terminal}/output", "readTerminal", "Wait for a terminal's output", atOwner}, atTerminal(a, readTerminal))
	typed(t, route{"POST /sessions/{id}/terminals/{terminal}/input", "writeTerminal", "Type into a terminal", atOwner | personal | selfKeyed}, atTerminal(a, a.writeTerminal))
	typed(t, route{"PATCH /sessions/{id}/terminals/{terminal}", "resizeTerminal", "Set a terminal's size", atOwner}, atTerminal(a, resizeTerminal))
	typed(t, route{"DELETE /sessions/{id}/terminals/{terminal}", "endTerminal", "End a terminal with its processes", atOwner}, atTerminal(a, endTerminal))
}

func (a *API) planRoutes(t *table) {
	typed(t, route{"POST /plans/preview", "previewPlan", "Get the rows that a plan would add", selfKeyed}, previewPlan)
	owned(t, route{"POST /sessions/{id}/repair", "repair", "Hand the check that parked the queue to the agent", selfKeyed}, repair)
	owned(t, route{"POST /sessions/{id}/runs/{row}/restore", "restore", "Bring back a task that was set aside, and continue it", 0}, restore)
	typed(t, route{"GET /sessions/{id}/report", "getReport", "Get what was done, and what needs a person", atOwner}, a.getReport)
	typed(t, route{"POST /schedules", "addSchedule", "Run a plan on a cron line", atOwner | creates}, a.addSchedule)
	typed(t, route{"GET /schedules", "listSchedules", "List the schedules", 0}, a.listSchedules)
	typed(t, route{"DELETE /schedules/{schedule}", "removeSchedule", "Delete a schedule", 0}, a.removeSchedule)
	typed(t, route{"POST /schedules/{schedule}/now", "fireSchedule", "Start a schedule now", atOwner}, a.fireSchedule)
}

func (a *API) approvalRoutes(t *table) {
	typed(t, route{"GET /inbox", "getInbox", "Get all that needs a person", 0}, a.getInbox)
	typed(t, route{"GET /dialogs", "listDialogs", "List the open dialogs of all sessions", 0}, a.listDialogs)
	owned(t, route{"GET /sessions/{id}/dialogs/{dialog}", "getDialog", "Get an open dialog, with its detail", 0}, getDialog)
	owned(t, route{"POST /sessions/{id}/ui-response", "answer", "Answer a dialog", 0}, answer)
	owned(t, route{"POST /sessions/{id}/retry", "retry", "Run a denied command once, or answer an expired question, and continue", 0}, retry)
	owned(t, route{"POST /sessions/{id}/dismiss", "dismiss", "Take a denied call out of the inbox", 0}, dismiss)
	typed(t, route{"GET /sessions/{id}/trace", "getTrace", "Get the gate's verdicts, oldest first", 0}, a.getTrace)
}

// A login's routes are selfKeyed also so that no trace of an answer, not even a hash, reaches the ledger.
func (a *API) nodeRoutes(t *table) {
	typed(t, route{"GET /nodes", "listNodes", "List the nodes of the cluster", 0}, a.listNodes)
	typed(t, route{"GET /settings", "getSettings", "Get the settings and rules", atNode}, a.getSettings)
	typed(t, route{"PATCH /settings", "changeSettings", "Change the settings file", atNode}, a.changeSettings)
	typed(t, route{"POST /gate/check", "checkCommand", "Judge a command without running it", atNode | selfKeyed}, a.checkCommand)
	typed(t, route{"GET /providers", "listProviders", "List pi's providers and their state", atNode}, a.listProviders)
	typed(t, route{"POST /logins", "logIn", "Begin a login to a provider", atNode | selfKeyed | creates}, a.logIn)
	typed(t, route{"GET /logins", "listLogins", "Get the login that is under way", atNode}, a.listLogins)
	typed(t, route{"GET /logins/{login}", "getLogin", "Get a login, or wait for it to change", atNode}, a.getLogin)
	typed(t, route{"POST /logins/{login}/answer", "answerLogin", "Answer a login's prompt", atNode | selfKeyed}, a.answerLogin)
	typed(t, route{"DELETE /logins/{login}", "cancelLogin", "Cancel a login", atNode}, a.cancelLogin)
	typed(t, route{"POST /logout", "logOut", "Remove a provider's stored login", atNode | selfKeyed}, a.logOut)
}

func (a *API) serverRoutes(t *table) {
	typed(t, route{"GET /info", "getInfo", "Describe the server", 0}, a.getInfo)
	typed(t, route{"GET /folders", "getFolder", "List a folder on the server", atNode}, a.getFolder)
	typed(t, route{"POST /warm", "warmFolder", "Get a pi ready for a new session in a folder", selfKeyed}, a.warmFolder)
	typed(t, route{"GET /catalog", "getFolderCatalog", "List what pi would offer a new session in a folder", 0}, a.getFolderCatalog)
	typed(t, route{"GET /defaults", "getDefaults", "Get the mode and budget that a new session in a folder would have", 0}, a.getDefaults)
	typed(t, route{"GET /branches", "listBranches", "List the branches from which a folder's worktree can begin", 0}, a.listBranches)
	typed(t, route{"GET /files", "findFolderFiles", "Find paths in a folder that has no session yet", 0}, findFolderFiles)
	typed(t, route{"POST /signin", "signIn", "Trade the token or a pairing code for a cookie", anonymous | selfKeyed}, a.signIn)
	typed(t, route{"POST /signout", "signOut", "Sign this device out", selfKeyed}, a.signOut)
	typed(t, route{"POST /pair", "pair", "Make a link that signs one device in", 0}, a.pair)
	typed(t, route{"GET /devices", "listDevices", "List the devices that are signed in", 0}, a.listDevices)
	typed(t, route{"DELETE /devices/{device}", "revokeDevice", "Sign a device out", 0}, a.revokeDevice)
	typed(t, route{"GET /push/key", "getPushKey", "Get the key for Web Push", 0}, a.getPushKey)
	typed(t, route{"POST /push/subscribe", "subscribe", "Send notices to a browser", 0}, a.subscribe)
	typed(t, route{"POST /push/unsubscribe", "unsubscribe", "Stop sending notices to a browser", 0}, a.unsubscribe)
	t.raw(route{"GET /metrics", "getMetrics", "Get metrics for Prometheus", 0}, shape{answers: content{"text/plain": nil}}, a.serveMetrics)
	t.raw(route{"GET /openapi.json", "describe", "Get this description", 0}, shape{answers: content{jsonType: nil}}, t.serveDescription)
}
