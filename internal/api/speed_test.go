package api_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// The client shares the process, so these are for profiles and comparisons.

func BenchmarkEnqueue(b *testing.B) {
	for _, clients := range []int{1, 32} {
		b.Run(fmt.Sprint(clients, " clients"), func(b *testing.B) {
			s := servertest.New(b)
			sessions := make([]*fixture, b.N/queue.MaxRows+1)
			for i := range sessions {
				sessions[i] = open(b, s)
				sessions[i].operate(queue.OpPause)
			}
			b.ReportAllocs()
			b.ResetTimer()
			var sent atomic.Int64
			var senders sync.WaitGroup
			for range clients {
				senders.Go(func() {
					for n := int(sent.Add(1)); n <= b.N; n = int(sent.Add(1)) {
						if _, err := s.FollowUp(b.Context(), sessions[n/queue.MaxRows].id, client.Prompt{Message: "run the tests"}); err != nil {
							b.Error(err)
							return
						}
					}
				})
			}
			senders.Wait()
		})
	}
}

func (f *fixture) benchmarkGet(b *testing.B, path string) {
	b.ReportAllocs()
	for b.Loop() {
		if reply := f.Raw(b, "GET "+path, ""); reply.Status != 200 {
			b.Fatal(reply)
		} else {
			b.SetBytes(int64(len(reply.Body)))
		}
	}
}

func BenchmarkListAThousandSessions(b *testing.B) {
	f := open(b, servertest.New(b))
	for range 999 {
		f.NewSession(b)
	}
	b.Run("first page", func(b *testing.B) { f.benchmarkGet(b, "/api/sessions") })
	b.Run("all", func(b *testing.B) { f.benchmarkGet(b, "/api/sessions?limit=1000") })
}

func BenchmarkLatestPageOfFiveThousandMessages(b *testing.B) {
	f := open(b, servertest.New(b))
	f.send("hello")
	file := f.until(client.StatusDone).SessionFile
	entries := must(os.ReadFile(file))(b)
	parent := "null"
	for n := range 5000 {
		entries = fmt.Appendf(entries, `{"type":"message","id":"e%d","parentId":%s,"message":{"role":"user","content":[{"type":"text","text":%q}],"timestamp":%[1]d}}`+"\n",
			n, parent, strings.Repeat("tide ", 80))
		parent = fmt.Sprintf(`"e%d"`, n)
	}
	check(b, os.WriteFile(file, entries, 0o600))
	f.benchmarkGet(b, f.path+"/messages")
}
