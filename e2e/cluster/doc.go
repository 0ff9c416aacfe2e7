// Package cluster proves the promises of several machines from the outside, with
// real pier processes, real pi and a real PostgreSQL. It holds only tests.
//
// Each node has a home of its own, so that nothing but the database and the
// project's folder passes from one to another. PIER_SOAK_FAULTS sets the number of
// faults, and PIER_SOAK_SEED their order.
package cluster
