/* A small HyperLogLog that counts as Redis does, reads both of its encodings, and writes one. */
#ifndef SMALL_HLL_H
#define SMALL_HLL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SMALL_HLL_REGISTERS = 16384, SMALL_HLL_SAVED_SIZE = 12304 };

/* All zeros is an empty one. */
struct small_hll {
  uint8_t registers[SMALL_HLL_REGISTERS];
};

/* Whether a register rose. */
bool small_hll_add(struct small_hll* hll, const uint8_t* element, size_t size);
int64_t small_hll_count(const struct small_hll* hll);
void small_hll_merge(struct small_hll* into, const struct small_hll* other);
/* Into an empty one. False if the bytes are malformed. */
bool small_hll_read(struct small_hll* hll, const uint8_t* bytes, size_t size);
void small_hll_save(const struct small_hll* hll, uint8_t out[SMALL_HLL_SAVED_SIZE]);

#endif
