package store_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pier/pier/internal/store"
)

// Each client has a session of its own, so that no queue merges their writes first.
func BenchmarkEnqueue(b *testing.B) {
	text := strings.Repeat("x", 200)
	for _, database := range databases {
		for _, clients := range []int{1, 32} {
			b.Run(fmt.Sprintf("%s/clients=%d", database.name, clients), func(b *testing.B) {
				f := newFixture(b, database.empty(b))
				for i := range clients {
					f.own(fmt.Sprint(i))
				}
				b.ResetTimer()
				var begun atomic.Int64
				var writing sync.WaitGroup
				for i := range clients {
					writing.Go(func() {
						for n := int64(1); begun.Add(1) <= int64(b.N); n++ {
							if err := f.try(fmt.Sprint(i), enqueue(n, text)); err != nil {
								b.Error(err)
								return
							}
						}
					})
				}
				writing.Wait()
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "enqueues/s")
			})
		}
	}
}

func BenchmarkListOf100000(b *testing.B) {
	for _, database := range databases {
		b.Run(database.name, func(b *testing.B) {
			f := newFixture(b, database.empty(b))
			for thousand := range 100 {
				sessions := make([]store.Session, 1000)
				for i := range sessions {
					sessions[i] = session(fmt.Sprint(thousand, "-", i), thousand*1000+i)
					sessions[i].Cwd = fmt.Sprint("/project/", thousand)
				}
				check(b, f.Create(b.Context(), sessions...))
			}
			for name, q := range map[string]store.Query{
				"newest": {},
				"deep":   {Cursor: fmt.Sprint(session("", 500).UpdatedAt.UnixMicro(), "_")},
				"folder": {Cwd: "/project/0"},
			} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						list, _, err := f.Sessions(b.Context(), q)
						check(b, err)
						equal(b, len(list), 100)
					}
				})
			}
		})
	}
}

func BenchmarkOpenSQLite(b *testing.B) {
	existing := newFixture(b, emptySQLite(b))
	check(b, existing.Close())
	for name, options := range map[string]func(testing.TB) store.Options{
		"new":      emptySQLite,
		"existing": func(testing.TB) store.Options { return existing.options },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s := must(store.Open(b.Context(), options(b)))
				b.StopTimer()
				check(b, s.Close())
				b.StartTimer()
			}
		})
	}
}

// A commit to SQLite pays this twice.
func BenchmarkFault(b *testing.B) {
	f := newFixture(b, emptySQLite(b))
	for b.Loop() {
		check(b, f.Fault())
	}
}
