// Package all registers every built-in engine. Import it for that effect.
package all

import (
	_ "github.com/stmbench7-go/stmbench7/stm/lock"
)
