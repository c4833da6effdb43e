/* Glue code for small_hll. Run: hllcheck fuzz 'library:examples/library.c examples/small_hll.c' */
#include <hllcheck/library.h>
#include <stdlib.h>

#include "small_hll.h"

void* hllcheck_new(void) { return calloc(1, sizeof(struct small_hll)); }

void hllcheck_free(void* sketch) { free(sketch); }

int hllcheck_add(void* sketch, const unsigned char* element, size_t size) {
  return small_hll_add(sketch, element, size);
}

int64_t hllcheck_count(void* sketch) { return small_hll_count(sketch); }

int hllcheck_merge(void* into, void* const* sources, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    small_hll_merge(into, sources[i]);
  }
  return 0;
}

void* hllcheck_load(const unsigned char* bytes, size_t size) {
  void* sketch = hllcheck_new();
  if (!small_hll_read(sketch, bytes, size)) {
    free(sketch);
    return NULL;
  }
  return sketch;
}

size_t hllcheck_dump(void* sketch, unsigned char* out, size_t room) {
  if (room >= SMALL_HLL_SAVED_SIZE) {
    small_hll_save(sketch, out);
  }
  return SMALL_HLL_SAVED_SIZE;
}
