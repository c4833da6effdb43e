/* A small HyperLogLog that is not compatible with Redis. It has its own hash and format, several
 * precisions, and a list that counts almost exactly while the set is small. */
#ifndef OWN_HLL_H
#define OWN_HLL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct own_hll;

enum { OWN_HLL_LEAST_PRECISION = 4, OWN_HLL_GREATEST_PRECISION = 16 };

/* Returns an empty sketch with 2^precision registers, or null if the precision is out of range. */
struct own_hll* own_hll_new(int precision);
void own_hll_free(struct own_hll* hll);
/* Both functions return true if the sketch changed. */
bool own_hll_add(struct own_hll* hll, const uint8_t* element, size_t size);
bool own_hll_add_hash(struct own_hll* hll, uint64_t hash);
int64_t own_hll_count(struct own_hll* hll);
/* The result has the lower of the two precisions. */
void own_hll_merge(struct own_hll* into, const struct own_hll* other);
/* Returns the size of the serialised sketch. Writes it to `out` if it fits in `room` bytes. */
size_t own_hll_save(const struct own_hll* hll, uint8_t* out, size_t room);
/* Returns null if the bytes are malformed. */
struct own_hll* own_hll_read(const uint8_t* bytes, size_t size);

#endif
