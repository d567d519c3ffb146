// Package all registers every built-in engine. Import it for that effect.
package all

import (
	_ "github.com/stmbench7-go/stmbench7/stm/anacrolix"
	_ "github.com/stmbench7-go/stmbench7/stm/dctl"
	_ "github.com/stmbench7-go/stmbench7/stm/dstm2"
	_ "github.com/stmbench7-go/stmbench7/stm/lock"
	_ "github.com/stmbench7-go/stmbench7/stm/multiversion"
	_ "github.com/stmbench7-go/stmbench7/stm/norec"
	_ "github.com/stmbench7-go/stmbench7/stm/rstm"
	_ "github.com/stmbench7-go/stmbench7/stm/swisstm"
	_ "github.com/stmbench7-go/stmbench7/stm/tinystm"
	_ "github.com/stmbench7-go/stmbench7/stm/tl2"
	_ "github.com/stmbench7-go/stmbench7/stm/twoplsf"
)
