package transcript

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestOnlyWholeUserMessagesCarryStamps(t *testing.T) {
	path := write(t, head,
		stamped("a", "", "s/abandoned"),
		torn(stamped("b", "", "s/torn"))+"\n",
		said("c", "", "user", `"pierRow":"s/quoted"`),
		said("d", "c", "assistant", "x", `"pierRow":"s/reply"`),
		strings.TrimSuffix(stamped("e", "d", "s/unended"), "\n"),
	)
	if got := slices.Sorted(maps.Keys(must(Stamps(path)))); !slices.Equal(got, []string{"s/abandoned", "s/unended"}) {
		t.Errorf("got %q", got)
	}
}

func TestTailSeesEachStampOnceHoweverWritesAreCut(t *testing.T) {
	first, rest := stamped("a", "", "s/1"), stamped("b", "a", "s/2")+said("c", "b", "assistant", "x")+stamped("d", "c", "s/3")
	for _, step := range []int{1, 50, len(rest)} {
		path := write(t, head, first, rest[:20])
		tail := Follow(path, End(path))
		var got []string
		for piece := range slices.Chunk([]byte(rest[20:]), step) {
			add(t, path, string(piece))
			news, err := tail.Read()
			if news.Forked || err != nil {
				t.Fatalf("%+v, %v", news, err)
			}
			got = append(got, news.Stamps...)
		}
		if tail.Close(); !slices.Equal(got, []string{"s/2", "s/3"}) {
			t.Errorf("in steps of %d: got %q", step, got)
		}
	}
}

func TestTailNoticesASecondWriter(t *testing.T) {
	for name, interfere := range map[string]func(path string){
		"a branch":      func(path string) { add(t, path, said("x", "b", "user", "theirs"), said("c", "b", "user", "ours")) },
		"a removal":     func(path string) { _ = os.Remove(path) },
		"a replacement": func(path string) { _ = os.Rename(write(t, string(must(os.ReadFile(path)))), path) },
		"a rewrite":     func(path string) { _ = os.WriteFile(path, []byte(head), 0o600) },
	} {
		path := write(t, head, said("a", "", "user", "a"), said("b", "a", "user", "b"))
		tail := Follow(path, End(path))
		must(tail.Read())
		interfere(path)
		if news := must(tail.Read()); news.Forked != (name == "a branch") || news.Lost == news.Forked {
			t.Errorf("%s: %+v", name, news)
		}
		tail.Close()
	}
}

func TestEndingOf(t *testing.T) {
	asked := said("a", "", "user", "go")
	for lines, want := range map[string]Ending{
		"":    Finished,
		asked: Open,
		asked + said("b", "a", "assistant", " ", `"stopReason":"stop"`):                                                     Incomplete,
		asked + said("b", "a", "assistant", "so", `"stopReason":"length"`):                                                  Incomplete,
		asked + said("b", "a", "assistant", "so", `"stopReason":"toolUse"`):                                                 Incomplete,
		asked + said("b", "a", "assistant", "done", `"stopReason":"stop"`) + entry("compaction", "c", "b", `"summary":"x"`): Finished,
		asked + said("b", "a", "assistant", "", `"stopReason":"error"`):                                                     Open,
		asked + said("b", "a", "assistant", "", `"stopReason":"aborted"`):                                                   Open,
		asked + entry("message", "b", "a", `"message":{"role":"assistant","content":[{"type":"toolCall"}]}`):                Open,
		asked + said("b", "a", "toolResult", "x"):                                                                           Open,
		asked + torn(said("b", "a", "assistant", "done", `"stopReason":"stop"`)):                                            Open,
	} {
		if got := must(EndingOf(write(t, head, lines))); got != want {
			t.Errorf("got %d for %s", got, lines)
		}
	}
}

func BenchmarkTail(b *testing.B) {
	path := chain(b, 50_000, 500)
	tail := Follow(path, End(path))
	defer tail.Close()
	line := stamped("a", "a", "s/steer-1")
	for b.Loop() {
		add(b, path, line)
		if news, err := tail.Read(); len(news.Stamps) != 1 {
			b.Fatal(news, err)
		}
	}
}
