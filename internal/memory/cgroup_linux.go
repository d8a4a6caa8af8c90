package memory

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A hierarchy is how one version of control groups limits memory.
type hierarchy struct{ fileSystem, controller, limitFile string }

var hierarchies = []hierarchy{{"cgroup", "memory", "memory.limit_in_bytes"}, {"cgroup2", "", "memory.max"}}

// cgroupLimit returns the least limit on the process's control groups and their visible ancestors.
func cgroupLimit(root fs.FS) int64 {
	least := int64(unlimited)
	for _, h := range hierarchies {
		for _, folder := range h.folders(root) {
			if limit, err := strconv.ParseInt(contents(root, path.Join(folder, h.limitFile)), 10, 64); err == nil {
				least = min(least, limit)
			}
		}
	}
	return least
}

// folders returns those of the process's group and its ancestors. A container often mounts only
// its own part of the hierarchy, whose top then stands for the group if the paths do not match.
func (h hierarchy) folders(root fs.FS) (folders []string) {
	group := h.group(root)
	for line := range strings.Lines(contents(root, "/proc/self/mountinfo")) {
		// 40 36 0:36 TOP MOUNTPOINT rw … - FILESYSTEM source OPTIONS
		before, after, _ := strings.Cut(line, " - ")
		mount, kind := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(kind) < 2 || kind[0] != h.fileSystem || h.controller != "" && !h.listedIn(kind[len(kind)-1]) {
			continue
		}
		top, mountPoint := unescaped.Replace(mount[3]), unescaped.Replace(mount[4])
		folders = append(folders, mountPoint)
		for g := group; strings.HasPrefix(g, strings.TrimSuffix(top, "/")+"/") && g != top; g = path.Dir(g) {
			folders = append(folders, path.Join(mountPoint, g[len(top):]))
		}
	}
	return folders
}

// unescaped undoes mountinfo's escapes. The names of systemd's groups hold backslashes.
var unescaped = strings.NewReplacer(`\040`, " ", `\134`, `\`)

// group returns the path of the process's group, from a line ID:CONTROLLERS:PATH.
func (h hierarchy) group(root fs.FS) string {
	for line := range strings.SplitSeq(contents(root, "/proc/self/cgroup"), "\n") {
		if fields := strings.SplitN(line, ":", 3); len(fields) == 3 && h.listedIn(fields[1]) {
			return fields[2]
		}
	}
	return ""
}

func (h hierarchy) listedIn(list string) bool {
	return slices.Contains(strings.Split(list, ","), h.controller)
}

// contents returns a file's text. One that cannot be read sets no limit, like an empty one.
func contents(root fs.FS, name string) string {
	text, _ := fs.ReadFile(root, strings.TrimPrefix(name, "/"))
	return strings.TrimSpace(string(text))
}
