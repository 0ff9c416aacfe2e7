// Package queue lines up work for a coding agent, and neither loses a row nor
// repeats one unasked. It knows nothing of any agent, database or transport: a
// host supplies those as [Ports].
//
// A queue is one timeline of rows. A row is a message or a [Command], and its
// [Lane] says whether it may join a run between two model requests or waits for
// the run's end. Rows leave strictly in order. People rework the timeline
// through [Controller.Do], whose [Request] and [Reply] are also the JSON wire
// format.
//
// # The host's duties
//
// Nothing is sent by itself. The host:
//
//  1. stores each [Delta] durably, and restores from their sum, a [Saved];
//  2. reports how turns, runs and compactions end, by [Controller.Observe];
//  3. calls [Controller.Dispatch] at each [Boundary], and at [Idle] after a
//     change, of which [Controller.Watch] tells;
//  4. answers for each row it is handed, at once or by [Controller.Acknowledge];
//  5. calls [Controller.Close] when it gives the queue up.
//
// # What it gets
//
//   - A request is answered only when its effect is stored, and its id takes
//     effect once, across restarts too.
//   - A row is stored as reserved before it is handed over, and stays in the
//     queue until it is acknowledged.
//   - A row whose fate is unknown is marked uncertain and the queue pauses. Only
//     a resume sends it again.
//   - A failed run, a rejected row and a failed write each pause the queue, with
//     a reason that tells a person what to do.
//   - The drafts of an edit session reach neither the store nor the agent.
//   - A write is as large as the change, whatever else is queued.
//
// The rules live in a core that has no I/O, clock or goroutine. [Controller]
// wraps it with a lock, group commit and the ports.
package queue
