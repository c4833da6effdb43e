#include "small_hll.h"

#include <math.h>
#include <string.h>

enum { HEADER_SIZE = 16, INDEX_BITS = 14, TOP_RANK = 51 };

static uint64_t little_endian(const uint8_t* bytes, size_t size) {
  uint64_t number = 0;
  while (size > 0) {
    number = number << 8 | bytes[--size];
  }
  return number;
}

static uint64_t murmur(const uint8_t* element, size_t size) {
  const uint64_t mix = 0xc6a4a7935bd1e995;
  uint64_t state = 0xadc83b19 ^ size * mix;
  for (; size >= 8; element += 8, size -= 8) {
    const uint64_t word = little_endian(element, 8) * mix;
    state = (state ^ (word ^ word >> 47) * mix) * mix;
  }
  if (size > 0) {
    state = (state ^ little_endian(element, size)) * mix;
  }
  state = (state ^ state >> 47) * mix;
  return state ^ state >> 47;
}

bool small_hll_add(struct small_hll* hll, const uint8_t* element, size_t size) {
  const uint64_t hash = murmur(element, size);
  const int rank = 1 + __builtin_ctzll(hash >> INDEX_BITS | (uint64_t)1 << (TOP_RANK - 1));
  uint8_t* place = &hll->registers[hash % SMALL_HLL_REGISTERS];
  if (rank <= *place) {
    return false;
  }
  *place = (uint8_t)rank;
  return true;
}

/* The two corrections of Ertl's estimator (arXiv:1702.01284). */
static double sigma(double share) {
  double total = share;
  for (double last = -1, weight = 1; total != last && share < 1; weight *= 2) {
    share *= share;
    last = total;
    total += share * weight;
  }
  return share < 1 ? total : INFINITY;
}

static double tau(double share) {
  double total = 1 - share;
  for (double last = -1, weight = 0.5; total != last && 0 < share && share < 1; weight /= 2) {
    share = sqrt(share);
    last = total;
    total -= (1 - share) * (1 - share) * weight;
  }
  return share > 0 ? total / 3 : 0;
}

int64_t small_hll_count(const struct small_hll* hll) {
  const double all = SMALL_HLL_REGISTERS;
  int holding[64] = {0};
  for (size_t i = 0; i < SMALL_HLL_REGISTERS; ++i) {
    ++holding[hll->registers[i]];
  }
  double total = all * tau(1 - holding[TOP_RANK] / all);
  for (int rank = TOP_RANK - 1; rank > 0; --rank) {
    total = (total + holding[rank]) / 2;
  }
  total += all * sigma(holding[0] / all);
  const double estimate = total > 0 ? 0.7213475204444817 * all * all / total : INFINITY;
  return estimate < 0x1p63 ? llround(estimate) : INT64_MAX;
}

void small_hll_merge(struct small_hll* into, const struct small_hll* other) {
  for (size_t i = 0; i < SMALL_HLL_REGISTERS; ++i) {
    if (other->registers[i] > into->registers[i]) {
      into->registers[i] = other->registers[i];
    }
  }
}

static bool read_sparse(struct small_hll* hll, const uint8_t* body, size_t size) {
  size_t index = 0;
  for (size_t at = 0; at < size; ++at) {
    const uint8_t opcode = body[at];
    size_t run = (opcode & 0x80 ? opcode & 3 : opcode & 63) + 1;
    if ((opcode & 0xc0) == 0x40) {
      run = ((size_t)(opcode & 63) << 8 | (++at < size ? body[at] : 0)) + 1;
    }
    if (run > SMALL_HLL_REGISTERS - index) {
      return false;
    }
    if (opcode & 0x80) {
      memset(&hll->registers[index], (opcode >> 2 & 31) + 1, run);
    }
    index += run;
  }
  return index == SMALL_HLL_REGISTERS;
}

bool small_hll_read(struct small_hll* hll, const uint8_t* bytes, size_t size) {
  if (size < HEADER_SIZE || memcmp(bytes, "HYLL", 4) != 0 || bytes[4] > 1) {
    return false;
  }
  if (bytes[4] == 1) {
    return read_sparse(hll, bytes + HEADER_SIZE, size - HEADER_SIZE);
  }
  if (size != SMALL_HLL_SAVED_SIZE) {
    return false;
  }
  /* Four registers fill three bytes. */
  bytes += HEADER_SIZE;
  for (uint8_t* four = hll->registers; four < hll->registers + SMALL_HLL_REGISTERS; four += 4) {
    const uint32_t bits = bytes[0] | bytes[1] << 8 | (uint32_t)bytes[2] << 16;
    four[0] = bits & 63;
    four[1] = bits >> 6 & 63;
    four[2] = bits >> 12 & 63;
    four[3] = bits >> 18 & 63;
    bytes += 3;
  }
  return true;
}

void small_hll_save(const struct small_hll* hll, uint8_t out[SMALL_HLL_SAVED_SIZE]) {
  static const uint8_t stale_header[HEADER_SIZE] = {'H', 'Y', 'L', 'L', [15] = 0x80};
  memcpy(out, stale_header, HEADER_SIZE);
  out += HEADER_SIZE;
  for (const uint8_t* four = hll->registers; four < hll->registers + SMALL_HLL_REGISTERS;
       four += 4) {
    const uint32_t bits = four[0] | four[1] << 6 | four[2] << 12 | (uint32_t)four[3] << 18;
    *out++ = (uint8_t)bits;
    *out++ = (uint8_t)(bits >> 8);
    *out++ = (uint8_t)(bits >> 16);
  }
}
