/* The libFuzzer harness that one would write first: it treats the input as the body of a sparse
 * value, then counts it, merges it and adds to it. It checks no result. fuzz_rates.py builds it
 * against a Redis source tree, as a yardstick. */
#include "hyperloglog.c"

struct redisServer server = {.hll_sparse_max_bytes = 3000};

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char header[16] = "HYLL\1";
  robj value = {.ptr = sdscatlen(sdsnewlen(header, sizeof header), data, size)};
  uint8_t registers[16384] = {0};
  int is_damaged = 0;
  hllCount(value.ptr, &is_damaged);
  hllMerge(registers, &value);
  hllAdd(&value, (unsigned char*)"element", 7);
  sdsfree(value.ptr);
  return 0;
}
