/* What a HyperLogLog library defines to be tested by hllcheck: hllcheck fuzz 'library:glue.c hll.c'
 *
 * hllcheck_new, _free, _add and _count are required. A library claims whichever others it defines.
 * All are called from one thread. No pointer that is passed in stays valid after the call. */
#ifndef HLLCHECK_LIBRARY_H
#define HLLCHECK_LIBRARY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* What the defined functions cannot say, as JSON: {"name":"mylib 1.0","supports":["changed"]}
 *   changed    hllcheck_add says whether the sketch changed
 *   identical  hllcheck_dump gives the very bytes that Redis would store
 *   text       as hllcheck_text_only
 *   history    the count depends on the order in which elements came
 * Beside "supports", it may have "precisions":[4,18], the least and the greatest for
 * hllcheck_new_with, and "hash_bits":32, if hllcheck_add_hash uses only so many low bits.
 * Without this function, a library claims "changed" alone. */
const char* hllcheck_hello(void);

/* An empty sketch. */
void* hllcheck_new(void);
void hllcheck_free(void* sketch);

/* An empty sketch with 2^precision registers; null if the library has no such size. */
void* hllcheck_new_with(int precision);

/* 1 if a register rose, 0 if none did or it cannot tell, -1 to refuse a damaged sketch. */
int hllcheck_add(void* sketch, const unsigned char* element, size_t size);

/* As hllcheck_add, for an element that has this hash. */
int hllcheck_add_hash(void* sketch, uint64_t hash);

/* The estimate, or -1 to refuse. */
int64_t hllcheck_count(void* sketch);

/* The estimate of the union of one or more distinct sketches, or -1 to refuse. */
int64_t hllcheck_count_union(void* const* sketches, size_t count);

/* Unites the sources with `into`: 0, or -1 to refuse. They are distinct, may be none, and never
 * hold `into`. A library may refuse a source of another precision. */
int hllcheck_merge(void* into, void* const* sources, size_t count);

/* A sketch from bytes that may be malformed; null to refuse. They are in Redis's format or, under
 * --profile generic, in the library's own. */
void* hllcheck_load(const unsigned char* bytes, size_t size);

/* The size of the sketch in that format. It is written to `out` if it fits in `room`. */
size_t hllcheck_dump(void* sketch, unsigned char* out, size_t room);

/* 1 if every element must be text. It is then UTF-8 without a null byte, and is not terminated. */
int hllcheck_text_only(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
