package clip

// Tail keeps the last 8 KiB of what is written to it, where a command reports its failures. It cuts anywhere, without a mark.
type Tail []byte

func (t *Tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-8<<10):]
	return len(p), nil
}
