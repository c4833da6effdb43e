#!/usr/bin/env bash
# Builds each fuzz target into $OUT, from $SRC/hllcheck and the Redis or Valkey tree in $SRC/tree.
set -euo pipefail

project=$SRC/hllcheck
tree=$SRC/tree
work=${WORK:-$(mktemp -d)}
read -ra c_compiler <<<"$CC $CFLAGS"
read -ra cxx_compiler <<<"$CXX $CXXFLAGS -std=c++20 -ffp-contract=off"
read -ra engine <<<"$LIB_FUZZING_ENGINE"
cd "$work"

# Only what is under test guides the fuzzer, so the judge and the mutator get no coverage.
unguided=(-fno-sanitize=fuzzer-no-link)

compile() { "${cxx_compiler[@]}" -I "$project" -I "$project/oracle" -c "$project/fuzz/$1" "${@:2}"; }

compile_c() {
  local flags=(-std=gnu11 -w -fno-strict-aliasing -fno-sanitize=alignment -DREDIS_STATIC= -DSERVER_STATIC= -I "$project" -I "$tree/src")
  local dependency
  for dependency in lua/src hiredis hdr_histogram fpconv fast_float xxhash; do
    flags+=(-I "$tree/deps/$dependency")
  done
  "${c_compiler[@]}" "${flags[@]}" -c "$@"
}

pids=()
for source in units/{core,oracle,targets}.cpp runtime/{in_process,libfuzzer_mutator}.cpp standins/tree_server.cpp; do
  compile "$source" "${unguided[@]}" &
  pids+=($!)
done
for unit in core oracle; do
  compile "units/$unit.cpp" -o "guided_$unit.o" &
  pids+=($!)
done
# An engine gives up if its first, empty input reaches no coverage at all.
compile runtime/body.cpp
compile_c "$tree"/src/{hyperloglog,sds,zmalloc}.c "$project/fuzz/standins/standins.c"
for pid in "${pids[@]}"; do
  wait "$pid"
done

# link NAME MAX_LEN OBJECT...
link() {
  local name=$1
  echo "extern \"C\" const char hllcheck_target_name[] = \"$name\";" >name.cpp
  "${cxx_compiler[@]}" name.cpp "${@:3}" targets.o body.o in_process.o tree_server.o standins.o \
    hyperloglog.o sds.o zmalloc.o "${engine[@]}" -o "$OUT/$name"
  printf '[libfuzzer]\nmax_len = %s\n' "$2" >"$OUT/$name.options"
  cp "$project/corpus/hll.dict" "$OUT/$name.dict"
  rm -f "$OUT/${name}_seed_corpus.zip"
  zip --quiet --junk-paths --recurse-paths "$OUT/${name}_seed_corpus.zip" "$project/corpus/$name"
}

for name in sparse dense add merge commands; do
  link "$name" 131072 core.o oracle.o libfuzzer_mutator.o
done
for name in case-text explain-input baseline-text; do
  link "$name" 4096 guided_core.o guided_oracle.o
done
