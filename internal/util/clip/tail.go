package clip

// TailSize is how many bytes a Tail keeps.
const TailSize = 8 << 10

// Tail keeps the end of what is written to it, where a command reports its failures. It cuts anywhere, without a mark.
type Tail []byte

func (t *Tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-TailSize):]
	return len(p), nil
}
