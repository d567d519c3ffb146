package energy

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/prometheus/procfs/sysfs"
)

var errNoCounters = errors.New("this machine has no RAPL counters")

// findCounters returns one counter for each package, or for each die where they
// are shown apart. The other zones would count energy twice: core and uncore lie
// within a package, psys contains the packages, and intel-rapl-mmio shows the same
// counter by another route. Memory's own zone, dram, is on some machines only.
func findCounters(root string) ([]counter, error) {
	var zones []sysfs.RaplZone
	tree, err := sysfs.NewFS(root)
	if err == nil {
		zones, err = sysfs.GetRaplZones(tree)
	}
	if missing, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrNotExist) && filepath.Base(missing.Path) != "max_energy_range_uj" {
		return nil, errNoCounters
	}
	if err != nil {
		return nil, fmt.Errorf("the RAPL zones are unreadable: %w", err)
	}
	for _, driver := range []string{"intel-rapl:", "intel-rapl-mmio:"} { // AMD's are under the first, too
		var counters []counter
		firstDies := map[string]int{}
		for _, zone := range zones {
			name := filepath.Base(zone.Path)
			if strings.HasPrefix(name, driver) && strings.HasPrefix(zone.Name, "package") {
				c := counter{name: name, limit: zone.MaxMicrojoules, read: zone.GetEnergyMicrojoules}
				if pkg, _, isDie := strings.Cut(zone.Name, "-die-"); isDie {
					if c.first, c.die = firstDies[pkg]; !c.die {
						firstDies[pkg] = len(counters)
					}
				}
				counters = append(counters, c)
			}
		}
		if counters != nil {
			return counters, nil
		}
	}
	return nil, errNoCounters
}
