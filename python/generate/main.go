// Generate writes the Python package's functions from the catalogue, into the folder that it is given.
package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"text/template"

	"github.com/schur/schur/internal/catalog"
)

//go:embed python.tmpl
var source string

var templates = template.Must(template.New("").Parse(source))

// differentiable lists the operations for which python/schur/_gradients.py has a rule.
var differentiable = []string{"cholesky", "solve", "woodbury", "logpdf", "filter", "gp"}

// A framework is a module of those operations.
type framework struct {
	Module, Array, About string
	Raises               bool // whether a member that fails can raise an error
	Functions            []function
}

const (
	torchAbout = `The operations that have gradients, on PyTorch's tensors.

They work in both modes of differentiation, to first order, and under torch.func. CUDA tensors stay on their card.`
	jaxAbout = `The operations that have gradients, on JAX's arrays on the CPU.

They work in both modes of differentiation, to first order, and under jit and vmap. A member that fails raises
nothing, as is usual in JAX: it has a status, and NaN.`
)

// files returns the text of each file, by its name.
func files() (map[string][]byte, error) {
	var all, some []function
	for _, op := range catalog.All() {
		all = append(all, function{op})
	}
	for _, name := range differentiable {
		some = append(some, function{catalog.Find(name)})
	}
	texts := map[string][]byte{}
	for name, content := range map[string]struct {
		template string
		data     any
	}{
		"_operations.py": {"operations", module{all}},
		"torch.py":       {"framework", framework{"torch", "Tensor", torchAbout, true, some}},
		"jax.py":         {"framework", framework{"jax", "Array", jaxAbout, false, some}},
	} {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, content.template, content.data); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		texts[name] = text.Bytes()
	}
	return texts, nil
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate FOLDER")
	}
	texts, err := files()
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range texts {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), text, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
