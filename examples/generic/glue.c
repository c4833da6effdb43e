/* Glue code for own_hll. Run this command in this folder:
 * hllcheck conform 'library:glue.c own_hll.c' --profile generic --precision 11 */
#include <hllcheck/library.h>

#include "own_hll.h"

const char* hllcheck_hello(void) {
  return "{\"name\":\"own_hll\",\"supports\":[\"changed\"],\"precisions\":[4,16]}";
}

void* hllcheck_new(void) { return own_hll_new(11); }

void* hllcheck_new_with(int precision) { return own_hll_new(precision); }

void hllcheck_free(void* sketch) { own_hll_free(sketch); }

int hllcheck_add(void* sketch, const unsigned char* element, size_t size) {
  return own_hll_add(sketch, element, size);
}

int hllcheck_add_hash(void* sketch, uint64_t hash) { return own_hll_add_hash(sketch, hash); }

int64_t hllcheck_count(void* sketch) { return own_hll_count(sketch); }

int hllcheck_merge(void* into, void* const* sources, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    own_hll_merge(into, sources[i]);
  }
  return 0;
}

void* hllcheck_load(const unsigned char* bytes, size_t size) { return own_hll_read(bytes, size); }

size_t hllcheck_dump(void* sketch, unsigned char* out, size_t room) {
  return own_hll_save(sketch, out, room);
}
