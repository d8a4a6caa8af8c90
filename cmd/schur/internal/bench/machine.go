package bench

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/klauspost/cpuid/v2"
)

// A Machine is the hardware and the software of a run.
type Machine struct {
	Date       time.Time `json:"date"`
	Processor  string    `json:"processor"`
	Cores      int       `json:"cores"`
	CacheBytes int       `json:"cache_bytes"` // of the largest cache; 0 if unknown
	OS         string    `json:"os"`
	Arch       string    `json:"arch"`
	Backends   []string  `json:"backends"`
	Software   []string  `json:"software"`
}

// ThisMachine describes the host and this program. The caller adds the backends.
func ThisMachine() Machine {
	chip := cpuid.CPU
	m := Machine{
		Date:      time.Now().UTC().Truncate(time.Second),
		Processor: fmt.Sprintf("%s (family %d, model %d)", chip.BrandName, chip.Family, chip.Model),
		Cores:     runtime.NumCPU(), CacheBytes: max(chip.Cache.L2, chip.Cache.L3, 0),
		OS: runtime.GOOS, Arch: runtime.GOARCH, Software: []string{runtime.Version()},
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		m.Software = append(m.Software, "schur "+info.Main.Version)
		for _, module := range info.Deps {
			if module.Path == "gonum.org/v1/gonum" {
				m.Software = append(m.Software, "gonum "+module.Version)
			}
		}
	}
	return m
}
