package machine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func TestOnlyAKernelsPatchLevelIsIgnored(t *testing.T) {
	for _, c := range []struct {
		os, a, b string
		alike    bool
	}{
		{"linux", "5.14.0-427.13.1.el9_4.x86_64", "5.14.0-427.16.1.el9_4.x86_64", true},
		{"linux", "4.18.0-513.el8.x86_64", "4.18.0-513.5.1.el8_9.x86_64", true},
		{"linux", "5.15.0-91-generic", "5.15.0-92-generic", true},
		{"linux", "6.1.55", "6.1.58", true},
		{"linux", "6.6.7-arch1-1", "6.6.8-arch2-1", true},
		{"linux", "5.14.21-150500.55.65-default", "5.14.21-150500.55.68-default", true},
		{"darwin", "23.4.0", "23.4.1", true},
		{"windows", "10.0.22631", "10.0.22631", true},
		{"linux", "6.1.55", "6.10.55", false},
		{"linux", "5.15.0-91-generic", "6.8.0-91-generic", false},
		{"linux", "5.15.0-91-generic", "5.15.0-91-lowlatency", false},
		{"linux", "5.14.0-284.11.1.el9_2.x86_64", "5.14.0-284.11.1.rt14.296.el9_2.x86_64", false},
		{"windows", "10.0.19045", "10.0.22631", false},
		{"linux", "", "custom", false},
	} {
		key := func(kernel string) Key { return Of(&record.Record{Env: record.Env{OS: c.os, Kernel: kernel}}) }
		assert.Equal(t, c.alike, key(c.a) == key(c.b), "%s and %s", c.a, c.b)
	}
}
