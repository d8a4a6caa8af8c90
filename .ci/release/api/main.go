// Command api records the public API of the module in a folder, or checks it against such a record.
//
//	api record MODULE RECORD
//	api check MODULE RECORD
package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"log"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	actions := map[string]func(public []*packages.Package, folder string) error{"record": record, "check": check}
	if len(os.Args) != 4 || actions[os.Args[1]] == nil {
		log.Fatal("usage: api record|check MODULE RECORD")
	}
	public, err := publicPackages(os.Args[2])
	if err == nil {
		err = actions[os.Args[1]](public, os.Args[3])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func publicPackages(module string) (public []*packages.Package, err error) {
	all, err := packages.Load(&packages.Config{Dir: module, Mode: packages.NeedName}, "./...")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, p := range all {
		if p.Name != "main" && !strings.Contains(p.PkgPath+"/", "/internal/") {
			paths = append(paths, p.PkgPath)
		}
	}
	public, err = packages.Load(&packages.Config{Dir: module, Mode: packages.NeedName | packages.NeedTypes}, paths...)
	if err == nil && packages.PrintErrors(public) > 0 {
		err = errors.New("the module does not compile")
	}
	return public, err
}

// record writes each package's export data to a file that is named by its import path.
func record(public []*packages.Package, folder string) error {
	for _, p := range public {
		var data bytes.Buffer
		// Without a file set, no position goes into the record.
		if err := gcexportdata.Write(&data, nil, p.Types); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, strings.ReplaceAll(p.PkgPath, "/", "+")), data.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func recorded(folder string) (released []*types.Package, err error) {
	files, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	imports := map[string]*types.Package{}
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(folder, file.Name()))
		if err != nil {
			return nil, err
		}
		p, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), imports, strings.ReplaceAll(file.Name(), "+", "/"))
		if err != nil {
			return nil, err
		}
		released = append(released, p)
	}
	if len(released) == 0 {
		return nil, fmt.Errorf("%s records no package", folder)
	}
	return released, nil
}

func check(public []*packages.Package, folder string) error {
	released, err := recorded(folder)
	if err != nil {
		return err
	}
	var current []*types.Package
	for _, p := range public {
		current = append(current, p.Types)
	}
	if found := breaks(released, current); len(found) > 0 {
		return fmt.Errorf("these changes break programs written against the release:\n  %s", strings.Join(found, "\n  "))
	}
	fmt.Printf("The API of %d released packages is kept.\n", len(released))
	return nil
}
