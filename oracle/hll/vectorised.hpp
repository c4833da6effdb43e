// Internal: has the compiler make a second copy of a plain loop, for processors with AVX2.
#pragma once

#include <cstddef>

// The loader picks the copy, which takes glibc. Clang 14 mishandles the attribute.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define HLL_VECTORISED [[gnu::target_clones("avx2", "default")]]
#else
#define HLL_VECTORISED
#endif
