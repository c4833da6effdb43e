/* A small HyperLogLog that computes the same counts as Redis. It reads the sparse and the dense
 * encoding, and writes the dense encoding. */
#ifndef SMALL_HLL_H
#define SMALL_HLL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SMALL_HLL_REGISTERS = 16384, SMALL_HLL_SAVED_SIZE = 12304 };

/* A struct that is filled with zeros is an empty sketch. */
struct small_hll {
  uint8_t registers[SMALL_HLL_REGISTERS];
};

/* Returns true if a register increased. */
bool small_hll_add(struct small_hll* hll, const uint8_t* element, size_t size);
int64_t small_hll_count(const struct small_hll* hll);
void small_hll_merge(struct small_hll* into, const struct small_hll* other);
/* Reads a Redis value into an empty sketch. Returns false if the bytes are malformed. */
bool small_hll_read(struct small_hll* hll, const uint8_t* bytes, size_t size);
void small_hll_save(const struct small_hll* hll, uint8_t out[SMALL_HLL_SAVED_SIZE]);

#endif
