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
		tail := must(Follow(path))
		var got []string
		for piece := range slices.Chunk([]byte(rest[20:]), step) {
			add(t, path, string(piece))
			stamps, forked, err := tail.Read()
			if forked || err != nil {
				t.Fatalf("forked %t, %v", forked, err)
			}
			got = append(got, stamps...)
		}
		if err := tail.Close(); err != nil || !slices.Equal(got, []string{"s/2", "s/3"}) {
			t.Errorf("in steps of %d: got %q, %v", step, got, err)
		}
	}
}

func TestTailNoticesASecondWriter(t *testing.T) {
	for name, interfere := range map[string]func(path string){
		"a branch":  func(path string) { add(t, path, said("x", "b", "user", "theirs"), said("c", "b", "user", "ours")) },
		"a rewrite": func(path string) { _ = os.WriteFile(path, []byte(head), 0o600) },
	} {
		path := write(t, head, said("a", "", "user", "a"), said("b", "a", "user", "b"))
		tail := must(Follow(path))
		interfere(path)
		if _, forked, err := tail.Read(); !forked || err != nil {
			t.Errorf("%s: forked %t, %v", name, forked, err)
		}
		tail.Close()
	}
}

func TestUnfinished(t *testing.T) {
	asked := said("a", "", "user", "go")
	for lines, want := range map[string]bool{
		"":    false,
		asked: true,
		asked + said("b", "a", "assistant", "done", `"stopReason":"stop"`) + entry("compaction", "c", "b", `"summary":"x"`): false,
		asked + said("b", "a", "assistant", "", `"stopReason":"error"`):                                                     true,
		asked + said("b", "a", "assistant", "", `"stopReason":"aborted"`):                                                   true,
		asked + entry("message", "b", "a", `"message":{"role":"assistant","content":[{"type":"toolCall"}]}`):                true,
		asked + said("b", "a", "toolResult", "x"):                                                                           true,
		asked + torn(said("b", "a", "assistant", "done", `"stopReason":"stop"`)):                                            true,
	} {
		if got := must(Unfinished(write(t, head, lines))); got != want {
			t.Errorf("got %t for %s", got, lines)
		}
	}
}

func BenchmarkTail(b *testing.B) {
	path := chain(b, 50_000, 500)
	tail := must(Follow(path))
	defer tail.Close()
	line := stamped("a", "a", "s/steer-1")
	for b.Loop() {
		add(b, path, line)
		if stamps, _, err := tail.Read(); len(stamps) != 1 {
			b.Fatal(stamps, err)
		}
	}
}
