// Package editor tests `pier acp` on real pi, with clients that others wrote:
// the protocol's TypeScript SDK, and acpx.
package editor
