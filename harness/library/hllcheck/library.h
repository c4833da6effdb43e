/* Define these functions so that hllcheck can test your HyperLogLog library. Then run, for example:
 *   hllcheck fuzz 'library:glue.c hll.c'
 *
 * hllcheck_new, hllcheck_free, hllcheck_add and hllcheck_count are required. The other functions
 * are optional, and hllcheck tests each one that you define. All functions are called from one
 * thread. Do not keep a pointer to a buffer or an array argument after the call returns. */
#ifndef HLLCHECK_LIBRARY_H
#define HLLCHECK_LIBRARY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Returns a JSON description of the library, such as {"name":"mylib 1.0","supports":["changed"]}
 * "supports" may list these features:
 *   changed    hllcheck_add reports whether the sketch changed
 *   identical  hllcheck_dump writes exactly the bytes that Redis would store
 *   text       every element must be text (see hllcheck_text_only)
 *   history    the count depends on the order in which elements were added
 * Two more fields are optional:
 *   "precisions":[4,18]  the lowest and the highest precision that hllcheck_new_with accepts
 *   "hash_bits":32       how many low bits of the hash hllcheck_add_hash uses
 * If you do not define this function, hllcheck assumes "supports":["changed"]. */
const char* hllcheck_hello(void);

/* Returns a new, empty sketch. It must not return null. */
void* hllcheck_new(void);
void hllcheck_free(void* sketch);

/* Returns an empty sketch with 2^precision registers, or null if the precision is not supported. */
void* hllcheck_new_with(int precision);

/* Adds an element. Returns 1 if a register increased, 0 if no register did or the library does not
 * know, and -1 to reject a damaged sketch. */
int hllcheck_add(void* sketch, const unsigned char* element, size_t size);

/* Works like hllcheck_add, but receives the hash of the element instead of its bytes. */
int hllcheck_add_hash(void* sketch, uint64_t hash);

/* Returns the estimated count, or -1 for an error. */
int64_t hllcheck_count(void* sketch);

/* Returns the estimated count of the union of one or more distinct sketches, or -1 for an error. */
int64_t hllcheck_count_union(void* const* sketches, size_t count);

/* Merges the sources into `into`. Returns 0, or -1 for an error. The sources are distinct and never
 * include `into`, and `count` may be 0. A library may reject a source of a different precision. */
int hllcheck_merge(void* into, void* const* sources, size_t count);

/* Returns a sketch that is loaded from the bytes, or null to reject them. The bytes may be
 * malformed. They are in Redis's format or, with --profile generic, in the library's own format. */
void* hllcheck_load(const unsigned char* bytes, size_t size);

/* Returns the size of the sketch in the format that hllcheck_load reads. If the size is at most
 * `room` bytes, it also writes the sketch to `out`. */
size_t hllcheck_dump(void* sketch, unsigned char* out, size_t room);

/* Returns 1 if every element must be text. hllcheck then passes only UTF-8 elements that contain no
 * null byte. They are not null-terminated. */
int hllcheck_text_only(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
