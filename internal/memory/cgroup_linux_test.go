package memory

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestTheLeastLimitOfTheGroupAndItsAncestorsCounts(t *testing.T) {
	const (
		mounts, groups = "proc/self/mountinfo", "proc/self/cgroup"
		v2             = "30 25 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
		v1             = "31 25 0:27 / /cg/cpu rw - cgroup cgroup rw,cpu\n32 25 0:28 / /cg/memory rw - cgroup cgroup rw,blkio,memory\n"
		v1None         = "9223372036854771712\n"
	)
	for name, c := range map[string]struct {
		want  int64
		files map[string]string
	}{
		"no groups":      {unlimited, nil},
		"v2, none":       {unlimited, map[string]string{mounts: v2, groups: "0::/a\n", "cg/a/memory.max": "max\n"}},
		"v2, container":  {100, map[string]string{mounts: v2, groups: "0::/\n", "cg/memory.max": "100\n"}},
		"v2, own group":  {100, map[string]string{mounts: v2, groups: "0::/a/b:c\n", "cg/a/b:c/memory.max": "100\n", "cg/a/memory.max": "200\n"}},
		"v2, ancestor":   {100, map[string]string{mounts: v2, groups: "0::/a/b/c\n", "cg/a/b/c/memory.max": "max\n", "cg/a/memory.max": "100\n"}},
		"v2, relatives":  {300, map[string]string{mounts: v2, groups: "0::/a\n", "cg/a/memory.max": "300\n", "cg/b/memory.max": "1\n", "cg/a/b/memory.max": "1\n"}},
		"v1, none":       {unlimited, map[string]string{mounts: v1, groups: "4:blkio,memory:/\n", "cg/memory/memory.limit_in_bytes": v1None}},
		"v1, beside v2":  {100, map[string]string{mounts: v1 + v2, groups: "5:cpu:/b\n4:blkio,memory:/a\n0::/\n", "cg/memory/a/memory.limit_in_bytes": "100\n", "cg/memory/b/memory.limit_in_bytes": "1\n"}},
		"v1, ancestor":   {100, map[string]string{mounts: v1, groups: "4:memory:/a/b\n", "cg/memory/a/b/memory.limit_in_bytes": v1None, "cg/memory/a/memory.limit_in_bytes": "100\n"}},
		"v1, a subtree":  {100, map[string]string{mounts: `9 8 0:1 /pod\134x2d1 /my\040cg ro - cgroup cgroup rw,memory`, groups: `4:memory:/pod\x2d1/job`, "my cg/job/memory.limit_in_bytes": "100\n", "my cg/memory.limit_in_bytes": "200\n"}},
		"v1, other path": {200, map[string]string{mounts: "9 8 0:1 /pod /cg ro - cgroup cgroup rw,memory", groups: "4:memory:/podium\n", "cg/ium/memory.limit_in_bytes": "1\n", "cg/memory.limit_in_bytes": "200\n"}},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		assert.Equal(t, c.want, cgroupLimit(root), name)
	}
}
