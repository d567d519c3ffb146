package stm

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIsolationAndOpaqueImplyEachOther(t *testing.T) {
	for declared, want := range map[Traits]Isolation{
		{}: StrictSerializability, {Opaque: true}: Opacity, {Isolation: Opacity}: Opacity, {Isolation: SnapshotIsolation}: SnapshotIsolation,
	} {
		got, err := declared.complete()
		assert.NoError(t, err)
		assert.Equal(t, Traits{Isolation: want, Opaque: want == Opacity}, got)
	}
	_, err := Traits{Opaque: true, Isolation: Serializability}.complete()
	assert.ErrorContains(t, err, "sets Opaque, but its Isolation is serializability")
	_, err = Traits{Isolation: "read committed"}.complete()
	assert.ErrorContains(t, err, "none of the four levels")
}
