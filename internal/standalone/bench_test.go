package standalone_test

import (
	"testing"

	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
)

// BenchmarkOverhead gives the same work to pi alone and to `pier pi`.
func BenchmarkOverhead(b *testing.B) {
	run := func(prompt string) func(*rpctest.Client) {
		return func(c *rpctest.Client) {
			c.Prompt(prompt)
			c.Next(settled)
		}
	}
	for _, work := range []struct {
		name string
		do   func(*rpctest.Client) // nil measures a start
	}{
		{"start", nil},
		{"command", func(c *rpctest.Client) { c.Call("get_state", nil) }},
		{"reply", run("hello")},
		{"tool", run("!bash true")},
		{"5000-deltas", run("!stream 5000")},
	} {
		for _, program := range []string{"pi", "pier"} {
			b.Run(work.name+"/"+program, func(b *testing.B) {
				w := pitest.New(b)
				start := func() *rpctest.Client {
					c := connect(b, w, program == "pier")
					c.Call("set_auto_compaction", object{"enabled": false})
					return c
				}
				c := start()
				if work.do != nil {
					work.do(c) // pi loads its provider on first use
				}
				for b.Loop() {
					b.StopTimer()
					if work.do == nil {
						c.Close()
						b.StartTimer()
						c = start()
						continue
					}
					c.Call("new_session", nil) // or the faster side would carry the longer conversation
					b.StartTimer()
					work.do(c)
				}
			})
		}
	}
}
