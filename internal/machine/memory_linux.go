package machine

import (
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

var usableMemory = sync.OnceValue(func() int64 {
	limit := cgroupLimit(os.DirFS("/"))
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		limit = min(limit, uint64(info.Totalram)*uint64(info.Unit))
	}
	var addressSpace unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &addressSpace) == nil {
		// Go's runtime reserves a good part of it.
		limit = min(limit, addressSpace.Cur/2)
	}
	return int64(limit)
})

// cgroupLimit returns the lowest memory limit on the process's control groups
// and their ancestors, in either version of the interface.
func cgroupLimit(root fs.FS) uint64 {
	limit := uint64(math.MaxInt64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // none means no limit
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != "" && fields[1] != "memory" {
			continue
		}
		file := "memory.max"
		if fields[1] == "memory" {
			file = "memory.limit_in_bytes"
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", fields[1], group, file))
			if n, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
				limit = min(limit, n)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
