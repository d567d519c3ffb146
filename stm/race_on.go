//go:build race

package stm

// recycling is off under the race detector. An engine that loses an update replaces the same version
// twice, so its buffers would be recycled twice. The fault should be reported as a lost update, and
// not as a race on a shared buffer. recycling is a variable so that its own tests can turn it on.
var recycling = false
