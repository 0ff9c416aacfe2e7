package clip_test

import (
	"testing"

	"github.com/pier/pier/internal/util/clip"
)

func TestCutsFallBetweenCharacters(t *testing.T) {
	for i, c := range []struct{ got, want string }{
		{clip.Bytes("潮汐", 6), "潮汐"},
		{clip.Bytes("潮汐", 5), "潮…"},
		{clip.LastBytes("潮汐", 6), "潮汐"},
		{clip.LastBytes("潮汐", 5), "…汐"},
		{clip.Characters("潮\n汐", 3), "潮\n汐"},
		{clip.Characters("潮\n汐", 1), "潮…"},
		{clip.Line(" high\r\n\twater \n", 10), "high water"},
		{clip.Line(" high\r\n\twater \n", 9), "high wate…"},
		{clip.Line("high water", 5), "high…"},
		{clip.Line("high water", 4), "high…"},
	} {
		if c.got != c.want {
			t.Errorf("case %d gave %q, want %q", i, c.got, c.want)
		}
	}
}
