package energy

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	joule     = 1_000_000
	zoneRange = 1000 * joule
)

// A tree is a made-up sysfs.
type tree struct {
	t    *testing.T
	root string
}

// newTree makes a zone for each directory in zones, with the given name.
func newTree(t *testing.T, zones map[string]string) tree {
	tr := tree{t, t.TempDir()}
	tr.write("intel-rapl", "enabled", "1") // the driver's own entry is no zone
	for zone, name := range zones {
		tr.write(zone, "name", name)
		tr.write(zone, "max_energy_range_uj", fmt.Sprint(zoneRange))
		tr.set(zone, 0)
	}
	return tr
}

func (tr tree) path(zone, file string) string {
	return filepath.Join(tr.root, "class", "powercap", zone, file)
}

func (tr tree) write(zone, file, text string) {
	require.NoError(tr.t, os.MkdirAll(tr.path(zone, ""), 0o755))
	require.NoError(tr.t, os.WriteFile(tr.path(zone, file), []byte(text+"\n"), 0o644))
}

func (tr tree) set(zone string, joules int64) {
	tr.write(zone, "energy_uj", fmt.Sprint(joules*joule%zoneRange))
}

func (tr tree) open() *Meter {
	m, err := Open(tr.root)
	require.NoError(tr.t, err)
	return m
}

var twoPackages = map[string]string{"intel-rapl:0": "package-0", "intel-rapl:1": "package-1"}

func TestEachPackageCountsOnce(t *testing.T) {
	for name, c := range map[string]struct {
		zones    map[string]string
		packages float64
	}{
		"server": {map[string]string{
			"intel-rapl:0": "package-0", "intel-rapl:0:0": "dram", "intel-rapl:1": "package-1", "intel-rapl:1:0": "dram",
		}, 2},
		"laptop": {map[string]string{
			"intel-rapl:0": "package-0", "intel-rapl:0:0": "core", "intel-rapl:0:1": "uncore", "intel-rapl:1": "psys",
			"intel-rapl-mmio:0": "package-0", "intel-rapl-mmio:0:0": "dram",
		}, 1},
		"mmio only": {map[string]string{"intel-rapl-mmio:0": "package-0"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tr := newTree(t, c.zones)
				in := tr.open().Start()
				for zone := range c.zones {
					tr.set(zone, 30)
				}
				time.Sleep(2 * time.Second)
				usage, err := in.Stop()
				require.NoError(t, err)
				assert.Equal(t, 30*c.packages, usage.Joules)
				assert.Equal(t, 15*c.packages, usage.Watts())
			})
		})
	}
}

func TestDiesThatShowOneCounterCountOnce(t *testing.T) {
	for name, c := range map[string]struct {
		from, to [4]int64
		want     float64
	}{
		"one counter for each package": {[4]int64{990, 990, 7, 7}, [4]int64{1020, 1020, 47, 47}, 70},
		"one for each die":             {[4]int64{1, 2, 3, 4}, [4]int64{31, 32, 33, 34}, 120},
		"equal only at first":          {[4]int64{0, 0, 0, 0}, [4]int64{30, 20, 10, 5}, 65},
		"equal only at last":           {[4]int64{0, 10, 20, 25}, [4]int64{30, 30, 30, 30}, 65},
		"equal across packages":        {[4]int64{1, 2, 1, 2}, [4]int64{11, 12, 11, 12}, 40},
	} {
		zones := map[string]string{}
		for i := range 4 {
			zones[fmt.Sprint("intel-rapl:", i)] = fmt.Sprintf("package-%d-die-%d", i/2, i%2)
		}
		synctest.Test(t, func(t *testing.T) {
			tr := newTree(t, zones)
			setAll := func(joules [4]int64) {
				for i, j := range joules {
					tr.set(fmt.Sprint("intel-rapl:", i), j)
				}
			}
			setAll(c.from)
			in := tr.open().Start()
			setAll(c.to)
			usage, err := in.Stop()
			require.NoError(t, err)
			assert.Equal(t, c.want, usage.Joules, name)
		})
	}
}

func TestASharedCounterMayAdvanceBetweenItsDies(t *testing.T) {
	m := newTree(t, map[string]string{"intel-rapl:0": "package-0-die-0", "intel-rapl:1": "package-0-die-1"}).open()
	synctest.Test(t, func(t *testing.T) {
		value := uint64(zoneRange - 2*joule)
		for i := range m.counters {
			m.counters[i].read = func() (uint64, error) {
				value = (value + joule) % zoneRange
				return value, nil
			}
		}
		usage, err := m.Start().Stop()
		require.NoError(t, err)
		assert.Equal(t, 3.0, usage.Joules, "three reads lie between the first die's two")
	})
}

func TestLongIntervalWrapsManyTimes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTree(t, twoPackages)
		tr.set("intel-rapl:0", 990)
		in := tr.open().Start()
		time.Sleep(pollEvery / 2)
		for second := int64(1); second <= 20; second++ {
			tr.set("intel-rapl:0", 990+300*second) // wraps six times, and ends where it began
			tr.set("intel-rapl:1", 70*second)      // wraps once
			time.Sleep(pollEvery)
		}
		usage, err := in.Stop()
		require.NoError(t, err)
		assert.Equal(t, 20.0*(300+70), usage.Joules)
	})
}

func TestIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTree(t, map[string]string{"intel-rapl:0": "package-0"})
		time.AfterFunc(pollEvery/2, func() { tr.set("intel-rapl:0", 24) })
		watts, err := tr.open().Idle(t.Context(), 3*time.Second)
		require.NoError(t, err)
		assert.Equal(t, 8.0, watts)

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = tr.open().Idle(ctx, time.Hour)
		assert.ErrorIs(t, err, context.Canceled)
	})
}

func TestOpenSaysWhyNot(t *testing.T) {
	for _, root := range []string{
		filepath.Join(t.TempDir(), "absent"), t.TempDir(), newTree(t, nil).root, newTree(t, map[string]string{"intel-rapl:0": "psys"}).root,
	} {
		_, err := Open(root)
		assert.ErrorIs(t, err, errNoCounters)
	}
	for want, damage := range map[string]func(tree){
		"intel-rapl:1 is unreadable: open":    func(tr tree) { os.Remove(tr.path("intel-rapl:1", "energy_uj")) },
		"intel-rapl:1 is unreadable: strconv": func(tr tree) { tr.write("intel-rapl:1", "energy_uj", "n/a") },
		"past its range":                      func(tr tree) { tr.write("intel-rapl:1", "energy_uj", fmt.Sprint(zoneRange+1)) },
		"max_energy_range_uj":                 func(tr tree) { os.Remove(tr.path("intel-rapl:1", "max_energy_range_uj")) },
	} {
		tr := newTree(t, twoPackages)
		damage(tr)
		_, err := Open(tr.root)
		assert.ErrorContains(t, err, want)
	}
}

func TestDoubtfulIntervalsGiveNoFigure(t *testing.T) {
	// Each case is what the second package's counter does at its first poll. It
	// reads zero at all other times.
	for want, atPoll := range map[string]func() (uint64, error){
		"intel-rapl:1 did not advance":                  func() (uint64, error) { return 0, nil },
		"intel-rapl:1 is unreadable: permission denied": func() (uint64, error) { return 0, fs.ErrPermission },
		"may have wrapped unseen": func() (uint64, error) {
			time.Sleep(2 * longestGap)
			return joule, nil
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			tr := newTree(t, twoPackages)
			m, reads := tr.open(), 0
			m.counters[1].read = func() (uint64, error) {
				if reads++; reads == 2 {
					return atPoll()
				}
				return 0, nil
			}
			in := m.Start()
			tr.set("intel-rapl:0", 5)
			time.Sleep(pollEvery * 5 / 2)
			usage, err := in.Stop()
			assert.ErrorContains(t, err, want)
			assert.Zero(t, usage)
		})
	}
}
