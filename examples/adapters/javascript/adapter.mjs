// An adapter for a JavaScript library. It needs Node 18 or later. Run this command in this folder:
//   hllcheck conform 'adapter:node adapter.mjs' --profile generic

import { createInterface } from "node:readline";

// ---- Calls into your library. Change only this part, and delete tiny_hll.mjs. ----
// If your library does not have an operation, delete its line and remove it from `hello`.

import { TinyHll } from "./tiny_hll.mjs";

const hello = {
  name: "TinyHll", precisions: [4, 18], hash_bits: 64,
  supports: ["changed", "add_hash", "merge", "count_union", "dump", "load"],
};

const library = {
  create: (precision = 14) => new TinyHll(precision),
  // An element is a Buffer, and a hash is a BigInt. If "supports" lists "changed", add and addHash
  // must return true when the sketch changed.
  add: (sketch, element) => sketch.add(element),
  addHash: (sketch, hash) => sketch.addHash(hash),
  count: (sketch) => sketch.count(),
  countUnion: (sketches) => TinyHll.countUnion(sketches),
  // merge returns the union, which may be `into` or a new sketch.
  merge: (into, source) => into.merge(source),
  dump: (sketch) => sketch.dump(),
  load: (bytes) => TinyHll.load(bytes),
};

// ---- The protocol. ----

const sketches = new Map();

function answer({ op, id, ids, sources, precision, bytes, elements = [], hashes = [] }) {
  const sketch = sketches.get(id);
  switch (op) {
    case "hello":
      return { protocol: 1, ...hello };
    case "reset":
      sketches.clear();
      return {};
    case "new":
      sketches.set(id, library.create(precision));
      return {};
    case "add":
    case "add_hash": {
      let changed = false;
      for (const hex of elements) if (library.add(sketch, Buffer.from(hex, "hex"))) changed = true;
      for (const hex of hashes) if (library.addHash(sketch, BigInt("0x" + hex))) changed = true;
      return { changed };
    }
    case "count":
      return { count: Number(library.count(sketch)) };
    case "count_union":
      return { count: Number(library.countUnion(ids.map((one) => sketches.get(one)))) };
    case "merge":
      for (const one of sources) sketches.set(id, library.merge(sketches.get(id), sketches.get(one)));
      return {};
    case "dump":
      return { bytes: Buffer.from(library.dump(sketch)).toString("hex") };
    case "load":
      sketches.set(id, library.load(Buffer.from(bytes, "hex")));
      return {};
    default:
      throw new Error(`unknown operation ${op}`);
  }
}

createInterface({ input: process.stdin }).on("line", (line) => {
  let reply;
  try {
    reply = answer(JSON.parse(line));
  } catch (refusal) {
    reply = { error: String(refusal) };
  }
  process.stdout.write(JSON.stringify(reply) + "\n");
});
