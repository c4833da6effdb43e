// The border between a tree's C code and hllcheck. A value is one of the tree's own objects.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  const char* bytes;
  size_t size;
} StandinText;

// Defined in standins.c, which is compiled against the tree's headers.

/// Runs a PF command whose arity is right. It returns null, or the words of an assertion that
/// failed.
const char* standin_run(const StandinText* words, size_t count);
void standin_set_sparse_limit(size_t bytes);
/// As SET stores it. A whole number is kept as one, and has no bytes for the tree to look at.
void* standin_string(StandinText text);
void* standin_number(long number);
void* standin_set(void);
int standin_is_string(void* value);
/// Valid until the next call.
StandinText standin_bytes(void* value);
void* standin_copy(void* value);
/// As APPEND and SETRANGE change a key. SETRANGE may have a missing one, whose `value` is null.
void standin_append(StandinText key, void* value, StandinText more);
void standin_overwrite(StandinText key, void* value, size_t offset, StandinText bytes);
void standin_free(void* value);

// Defined by hllcheck.

void* standin_find(StandinText key);
/// It frees the value that the key had.
void standin_store(StandinText key, void* value);
/// `mark` is the first byte of the reply in RESP2. An array's items follow it.
void standin_reply(char mark, StandinText text, long long number);

#ifdef __cplusplus
}
#endif
