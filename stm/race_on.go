//go:build race

package stm

// recycling is off under the race detector. An engine that loses an update makes
// one version dead twice, and that should show as the lost update that it is, not
// as a race on a shared buffer. It is a variable so that its own tests can differ.
var recycling = false
