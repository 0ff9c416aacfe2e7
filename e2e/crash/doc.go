// Package crash holds the proof that nothing is lost: the real pier and real pi
// are killed, or denied their storage, and what pier acknowledged is compared
// with pi's session files, the queue and git. It runs on Linux.
//
// PIER_SOAK_KILLS sets the number of kills, and PIER_SOAK_SEED their moments.
package crash
