#!/usr/bin/env bash
# Builds each fuzz target into $OUT, from $SRC/hllcheck and the Redis or Valkey tree in $SRC/tree.
# The tree's whole server is linked into each, as `hllcheck fuzz source:` does it.
set -euo pipefail

project=$SRC/hllcheck
work=${WORK:-$(mktemp -d)}/hllcheck
read -ra c_compiler <<<"$CC $CFLAGS"
read -ra cxx_compiler <<<"$CXX $CXXFLAGS"
read -ra engine <<<"$LIB_FUZZING_ENGINE"
mkdir -p "$work"
cd "$work"

# The old bugs of the Dockerfile's tree. A target stops at its first finding, so these would
# end every run, and ClusterFuzzLite would publish the input.
known=${HLLCHECK_KNOWN-protocol.pfdebug.bad-arguments.extra-reply}
least_limit=${HLLCHECK_LEAST_LIMIT-32}

# Only the code under test guides the fuzzer.
unguided=-fno-sanitize=fuzzer-no-link

# UBSan is kept to the HyperLogLog and string code: the rest of a server has oddities of its own.
[[ -d tree ]] || cp -Rp "$SRC/tree" tree
cp "$project/harness/compile/server.mk" tree/src/hllcheck.mk
flags="$CFLAGS $unguided -O0 -Wno-everything -Wno-error"
env -u CFLAGS -u CXXFLAGS -u LDFLAGS make -C tree/src -f hllcheck.mk -j"$(nproc)" CC="$CC" CXX="$CXX" \
  HLLCHECK_FLAGS="$flags -fno-sanitize=undefined" HLLCHECK_STRING_FLAGS="$flags -fno-sanitize=alignment" \
  hllcheck-parts
mapfile -t compile_arguments <tree/src/hllcheck-compile.txt
mapfile -t link_arguments <tree/src/hllcheck-link.txt
read -ra guided <<<"$CFLAGS -O2 -Wno-everything -fno-sanitize=alignment -fno-sanitize-coverage=trace-cmp"
(cd tree/src && "${c_compiler[@]}" "${compile_arguments[@]}" "${guided[@]}" \
  -mllvm -simplifycfg-branch-fold-threshold=0 -c hyperloglog.c -o "$work/hyperloglog.o")

compile() { "${cxx_compiler[@]}" -std=c++20 -ffp-contract=off -I "$project" -I "$project/oracle" -c "$@"; }

printf '#include "%s"\n' "$project"/fuzz/units/mutator.cpp "$project"/fuzz/targets/*.cpp >targets.cpp
cat >>targets.cpp <<END
#include <cstdlib>
[[gnu::constructor]] static void ignore_old_bugs() {
  setenv("HLLCHECK_KNOWN", "$known", 0);
  setenv("HLLCHECK_LEAST_LIMIT", "$least_limit", 0);
}
END
pids=()
for source in targets.cpp "$project"/fuzz/units/{core,oracle,with_server}.cpp \
  "$project"/fuzz/runtime/{libfuzzer_mutator,list_main}.cpp; do
  compile "$source" "$unguided" &
  pids+=($!)
done
for unit in core oracle; do
  compile "$project/fuzz/units/$unit.cpp" -o "guided_$unit.o" &
  pids+=($!)
done
# An engine gives up if its first, empty input reaches no coverage at all.
compile "$project/fuzz/runtime/body.cpp" -fno-sanitize-coverage=trace-cmp
for pid in "${pids[@]}"; do
  wait "$pid"
done

# link PROGRAM OBJECT...
link() {
  local objects=("${@:2}" targets.o body.o with_server.o hyperloglog.o)
  (cd tree/src && "${cxx_compiler[@]}" "${objects[@]/#/$work/}" "${link_arguments[@]}" "${engine[@]}" -o "$work/$1")
}
link server core.o oracle.o libfuzzer_mutator.o
link reader guided_core.o guided_oracle.o
"${cxx_compiler[@]}" list_main.o targets.o core.o oracle.o -ldl -o list
ASAN_OPTIONS=detect_leaks=0 ./list >targets.txt

# A program runs the target that it is named after. It looks for the server's leaks itself.
while read -r name program options; do
  cp "$program" "$OUT/$name"
  tr ' ' '\n' <<<"[libfuzzer] $options detect_leaks=0 [asan] detect_leaks=0" >"$OUT/$name.options"
  cp "$project/corpus/hll.dict" "$OUT/$name.dict"
  rm -f "$OUT/${name}_seed_corpus.zip"
  if [[ -d $project/corpus/$name ]]; then
    zip --quiet --junk-paths --recurse-paths "$OUT/${name}_seed_corpus.zip" "$project/corpus/$name"
  fi
done <targets.txt
