package cpu

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A process can give up executable memory only for good, so this runs in another.
func TestTheKernelsTakeOverWhenTheSystemRefuses(t *testing.T) {
	const when = "SCHUR_TEST_REFUSE"
	refuse := func() {
		if err := unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0); err != nil {
			t.Skip("this kernel cannot be asked to refuse: ", err)
		}
	}
	switch os.Getenv(when) {
	case "at once":
		refuse()
		b := New().(*backend)
		require.Contains(t, b.SmallMembers(), "since the system refuses executable memory")
		requireWorkingWithoutJIT(t, b)
	case "later":
		b := withJIT(t)
		refuse()
		requireWorkingWithoutJIT(t, b)
	default:
		withJIT(t)
		for _, moment := range []string{"at once", "later"} {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), when+"="+moment)
			output, err := child.CombinedOutput()
			require.NoError(t, err, "%s", output)
			t.Logf("%s", output)
		}
	}
}
