// Package morning tests, on real pi and git, what a person does with a night's work: review, undo, rewind, commit and merge.
package morning
