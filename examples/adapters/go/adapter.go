// An adapter for a Go library. It needs Go 1.19 or later. Run this command in this folder:
//
//	go build && hllcheck conform adapter:./adapter --profile generic
package main

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
)

// ---- Calls into your library. Change only this part, and delete tiny_hll.go. ----
// If your library does not have an operation, delete its line and remove it from `hello`.

type sketch = *TinyHLL

var hello = reply{
	"name": "TinyHLL", "precisions": []int{4, 18}, "hash_bits": 64,
	"supports": []string{"changed", "add_hash", "merge", "count_union", "dump", "load"},
}

var library = calls{
	create:     func() (sketch, error) { return NewTinyHLL(14) },
	createWith: func(precision int) (sketch, error) { return NewTinyHLL(precision) },
	// add and addHash return true if the sketch changed. If your library does not report changes,
	// return false and remove "changed" from "supports".
	add:        func(s sketch, element []byte) bool { return s.Add(element) },
	addHash:    func(s sketch, hash uint64) bool { return s.AddHash(hash) },
	count:      func(s sketch) float64 { return s.Count() },
	countUnion: func(all []sketch) (float64, error) { return CountUnion(all) },
	// merge returns the union, which may be `into` or a new sketch.
	merge: func(into, source sketch) (sketch, error) { return into, into.Merge(source) },
	dump:  func(s sketch) ([]byte, error) { return s.Dump(), nil },
	load:  func(bytes []byte) (sketch, error) { return Load(bytes) },
}

// ---- The protocol. ----

type calls struct {
	create     func() (sketch, error)
	createWith func(int) (sketch, error)
	add        func(sketch, []byte) bool
	addHash    func(sketch, uint64) bool
	count      func(sketch) float64
	countUnion func([]sketch) (float64, error)
	merge      func(sketch, sketch) (sketch, error)
	dump       func(sketch) ([]byte, error)
	load       func([]byte) (sketch, error)
}

type request struct {
	Op, Bytes        string
	ID, Precision    int
	IDs, Sources     []int
	Elements, Hashes []string
}

type reply = map[string]any

var sketches = map[int]sketch{}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func answer(r request) reply {
	s := sketches[r.ID]
	switch r.Op {
	case "hello":
		hello["protocol"] = 1
		return hello
	case "reset":
		sketches = map[int]sketch{}
	case "new":
		if r.Precision == 0 {
			sketches[r.ID] = must(library.create())
		} else {
			sketches[r.ID] = must(library.createWith(r.Precision))
		}
	case "add", "add_hash":
		changed := false
		for _, element := range r.Elements {
			changed = library.add(s, must(hex.DecodeString(element))) || changed
		}
		for _, hash := range r.Hashes {
			changed = library.addHash(s, binary.BigEndian.Uint64(must(hex.DecodeString(hash)))) || changed
		}
		return reply{"changed": changed}
	case "count":
		return reply{"count": library.count(s)}
	case "count_union":
		var all []sketch
		for _, id := range r.IDs {
			all = append(all, sketches[id])
		}
		return reply{"count": must(library.countUnion(all))}
	case "merge":
		for _, id := range r.Sources {
			sketches[r.ID] = must(library.merge(sketches[r.ID], sketches[id]))
		}
	case "dump":
		return reply{"bytes": hex.EncodeToString(must(library.dump(s)))}
	case "load":
		sketches[r.ID] = must(library.load(must(hex.DecodeString(r.Bytes))))
	default:
		panic("unknown operation " + r.Op)
	}
	return reply{}
}

// An error or a deliberate panic becomes an error reply. A runtime error, such as an index out of
// range, still crashes the adapter, because it is a bug even if the input was damaged.
func answerOrRefuse(r request) (line []byte) {
	defer func() {
		if refusal := recover(); refusal != nil {
			if _, isBug := refusal.(runtime.Error); isBug {
				panic(refusal)
			}
			line = must(json.Marshal(reply{"error": fmt.Sprint(refusal)}))
		}
	}()
	return must(json.Marshal(answer(r)))
}

func main() {
	for input := json.NewDecoder(os.Stdin); ; {
		var r request
		if err := input.Decode(&r); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		must(os.Stdout.Write(append(answerOrRefuse(r), '\n')))
	}
}
