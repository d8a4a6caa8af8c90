package asm_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu/internal/jit/asm"
)

var (
	update     = flag.Bool("update", false, "rewrite testdata from what binutils reads")
	x86Objdump = flag.String("objdump.x86", "", "the objdump of GNU binutils for x86-64")
	armObjdump = flag.String("objdump.arm64", "", "the objdump of GNU binutils for AArch64")
)

// disassemble returns what binutils reads in the code for each routine, less its Return.
func disassemble(t *testing.T, target asm.Target, routines [][]asm.Instruction) (texts []string) {
	tool, options, ending := *x86Objdump, []string{"-m", "i386:x86-64", "-M", "intel"}, "vzeroupper; ret; "
	if target.ISA == asm.NEON {
		tool, options, ending = *armObjdump, []string{"-m", "aarch64"}, "ret; "
	}
	if tool == "" {
		t.Skip("make test-jit runs this, with binutils")
	}
	var all []asm.Instruction
	for _, routine := range routines {
		all = append(append(all, routine...), asm.Instruction{Op: asm.Return})
	}
	code, _ := target.Assemble(all)
	file := filepath.Join(t.TempDir(), "code")
	require.NoError(t, os.WriteFile(file, code, 0o600))
	listing, err := exec.CommandContext(t.Context(), tool, append(options, "-D", "-b", "binary", "--no-show-raw-insn", file)...).Output()
	require.NoError(t, err)

	var text strings.Builder
	for _, line := range regexp.MustCompile(`(?m)^ *\w+:\t([^/\n]*)`).FindAllStringSubmatch(string(listing), -1) {
		text.WriteString(strings.Join(strings.Fields(line[1]), " ") + "; ")
	}
	for routine := range strings.SplitSeq(strings.TrimSuffix(text.String(), "; "+ending), "; "+ending) {
		texts = append(texts, routine)
	}
	require.Len(t, texts, len(routines))
	return texts
}

func eachAlone(instructions []asm.Instruction) (routines [][]asm.Instruction) {
	for i := range instructions {
		routines = append(routines, instructions[i:i+1])
	}
	return routines
}

func TestBinutilsReadsEachOperationAsRecorded(t *testing.T) {
	for name, target := range targets() {
		t.Run(name, func(t *testing.T) {
			var got strings.Builder
			all, file := samples(target), filepath.Join("testdata", name+".txt")
			for i, text := range disassemble(t, target, eachAlone(all)) {
				fmt.Fprintf(&got, "%-26s %s\n", describe(all[i]), text)
			}
			if *update {
				require.NoError(t, os.WriteFile(file, []byte(got.String()), 0o600))
			}
			want, err := os.ReadFile(file)
			require.NoError(t, err)
			require.Equal(t, string(want), got.String())
		})
	}
}

func TestOtherRegistersChangeNothingElse(t *testing.T) {
	register := regexp.MustCompile(`\b([xyz]mm|v|q)([0-3])\b`)
	for name, target := range targets() {
		t.Run(name, func(t *testing.T) {
			all, order := samples(target), rand.New(rand.NewPCG(1, 2)).Perm(target.Registers)
			var moved []asm.Instruction
			var want []string
			texts := disassemble(t, target, eachAlone(all))
			for first := range order { // so that each register takes each role
				names := append(order[first:len(order):len(order)], order[:first]...)
				for i, in := range all {
					moved = append(moved, renamed(in, names))
					want = append(want, register.ReplaceAllStringFunc(texts[i], func(r string) string {
						return r[:len(r)-1] + strconv.Itoa(names[r[len(r)-1]-'0'])
					}))
				}
			}
			for i, got := range disassemble(t, target, eachAlone(moved)) {
				require.Equal(t, want[i], got)
			}
		})
	}
}

// AVX-512 counts a short offset in units of the operand's size, and two of the general registers are special.
func TestEachX86OffsetAndPointerIsReadBack(t *testing.T) {
	access := regexp.MustCompile(`\[(r\w+)(\+0x\w+)?\]`)
	for name, target := range targets() {
		if target.ISA == asm.NEON {
			continue
		}
		t.Run(name, func(t *testing.T) {
			var routines [][]asm.Instruction
			for _, in := range samples(target) {
				for _, offset := range []int32{0, 4, 8, 16, 32, 64, 124, 128, 508, 512, 1016, 1024, 2032, 2048, 8128, 8192, 1 << 30} {
					if in.Op.Accesses() || in.Args[1] == asm.InMemory {
						in.At.Offset = offset
						routines = append(routines, nil)
						for in.At.Base = 0; in.At.Base < 11; in.At.Base++ {
							routines[len(routines)-1] = append(routines[len(routines)-1], renamed(in, []int{target.Registers - 1, 9, 1, 2}))
						}
					}
				}
			}
			for i, text := range disassemble(t, target, routines) {
				filled := ""
				for line := range strings.SplitSeq(text, "; ") {
					switch words, at := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == ',' }), access.FindStringSubmatch(line); {
					case words[0] == "mov" || words[0] == "imul" || words[0] == "add":
						filled = words[1]
					case at != nil:
						offset, _ := strconv.ParseInt(at[2], 0, 64)
						require.Equal(t, fmt.Sprint(filled, routines[i][0].At.Offset), fmt.Sprint(at[1], offset), line)
					}
				}
			}
		})
	}
}
