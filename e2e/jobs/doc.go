// Package jobs proves, on real pi, that what the agent leaves running belongs to
// its session: it is listed, holds no pi, and ends with the session or with pier.
package jobs
