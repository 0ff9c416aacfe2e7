package confine

// Vouch takes what changes in a folder and its repository, until done is called, for the user's. It needs no session there.
func Vouch(folder, home string) (done func()) {
	folder = resolve(folder)
	return site{folder: folder, repository: repositoryOf(folder, resolve(home))}.vouch()
}
