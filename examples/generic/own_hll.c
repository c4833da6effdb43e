#include "own_hll.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  RANK_BITS = 6,
  TOP_RANK = 39,
  LONGEST_LIST = 300,
  HEADER_SIZE = 7,
};

/* A coupon is 26 bits of an element's hash, then its rank. The low hash bits select a register. */
struct own_hll {
  int precision;
  /* Null until the list is full. */
  uint8_t* registers;
  /* The coupons, in ascending order. */
  uint32_t* list;
  size_t listed;
  /* -1 if the count must be computed again. */
  int64_t cached_count;
};

static uint64_t hash_of(const uint8_t* element, size_t size) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < size; ++i) {
    hash = (hash ^ element[i]) * 0x100000001b3;
  }
  hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
  hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
  return hash ^ hash >> 32;
}

static size_t registers_in(const struct own_hll* hll) { return (size_t)1 << hll->precision; }

static uint8_t rank_of(uint32_t coupon) { return coupon % (1 << RANK_BITS); }

static bool raise_register(struct own_hll* hll, size_t index, uint8_t rank) {
  index &= registers_in(hll) - 1;
  if (rank <= hll->registers[index]) {
    return false;
  }
  hll->registers[index] = rank;
  hll->cached_count = -1;
  return true;
}

static bool take_coupon(struct own_hll* hll, uint32_t coupon);

static void give_up_the_list(struct own_hll* hll) {
  hll->registers = calloc(registers_in(hll), 1);
  hll->cached_count = -1;
  for (size_t i = 0; i < hll->listed; ++i) {
    take_coupon(hll, hll->list[i]);
  }
  free(hll->list);
  hll->list = NULL;
  hll->listed = 0;
}

static size_t place_in_list(const struct own_hll* hll, uint32_t coupon) {
  size_t low = 0;
  size_t high = hll->listed;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (hll->list[middle] < coupon) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static bool take_coupon(struct own_hll* hll, uint32_t coupon) {
  if (hll->registers != NULL) {
    return raise_register(hll, coupon >> RANK_BITS, rank_of(coupon));
  }
  const size_t place = place_in_list(hll, coupon);
  if (place < hll->listed && hll->list[place] == coupon) {
    return false;
  }
  hll->list = realloc(hll->list, (hll->listed + 1) * sizeof coupon);
  memmove(hll->list + place + 1, hll->list + place, (hll->listed - place) * sizeof coupon);
  hll->list[place] = coupon;
  if (++hll->listed > LONGEST_LIST) {
    give_up_the_list(hll);
  }
  return true;
}

struct own_hll* own_hll_new(int precision) {
  if (precision < OWN_HLL_LEAST_PRECISION || precision > OWN_HLL_GREATEST_PRECISION) {
    return NULL;
  }
  struct own_hll* hll = calloc(1, sizeof(struct own_hll));
  hll->precision = precision;
  return hll;
}

void own_hll_free(struct own_hll* hll) {
  free(hll->registers);
  free(hll->list);
  free(hll);
}

bool own_hll_add_hash(struct own_hll* hll, uint64_t hash) {
  const int rank = 1 + __builtin_ctzll(hash >> 26 | (uint64_t)1 << (TOP_RANK - 1));
  return take_coupon(hll, (uint32_t)hash << RANK_BITS | (uint32_t)rank);
}

bool own_hll_add(struct own_hll* hll, const uint8_t* element, size_t size) {
  return own_hll_add_hash(hll, hash_of(element, size));
}

/* The estimator of Flajolet, Fusy, Gandouet and Meunier (2007). */
static double estimate(const uint8_t* registers, size_t size) {
  const double all = (double)size;
  double sum = 0;
  double zeros = 0;
  for (size_t i = 0; i < size; ++i) {
    sum += 1 / (double)((uint64_t)1 << registers[i]);
    zeros += registers[i] == 0;
  }
  const double raw = 0.7213 / (1 + 1.079 / all) * all * all / sum;
  return raw <= 2.5 * all && zeros > 0 ? all * log(all / zeros) : raw;
}

int64_t own_hll_count(struct own_hll* hll) {
  if (hll->registers == NULL) {
    return (int64_t)hll->listed;
  }
  if (hll->cached_count < 0) {
    hll->cached_count = llround(estimate(hll->registers, registers_in(hll)));
  }
  return hll->cached_count;
}

/* Lowers the precision by merging the registers whose indexes have the same low bits. */
static void fold(struct own_hll* hll, int precision) {
  const size_t before = registers_in(hll);
  hll->precision = precision;
  hll->cached_count = -1;
  for (size_t i = registers_in(hll); hll->registers != NULL && i < before; ++i) {
    raise_register(hll, i, hll->registers[i]);
  }
}

void own_hll_merge(struct own_hll* into, const struct own_hll* other) {
  if (other->precision < into->precision) {
    fold(into, other->precision);
  }
  for (size_t i = 0; i < other->listed; ++i) {
    take_coupon(into, other->list[i]);
  }
  if (other->registers == NULL) {
    return;
  }
  if (into->registers == NULL) {
    give_up_the_list(into);
  }
  for (size_t i = 0; i < registers_in(other); ++i) {
    raise_register(into, i, other->registers[i]);
  }
}

/* Format: "OWN", L or R, the list's length in two bytes, the precision, the list or registers. */
size_t own_hll_save(const struct own_hll* hll, uint8_t* out, size_t room) {
  const bool is_list = hll->registers == NULL;
  const size_t body = is_list ? hll->listed * sizeof(uint32_t) : registers_in(hll);
  if (HEADER_SIZE + body <= room) {
    memcpy(out, is_list ? "OWNL" : "OWNR", 4);
    out[4] = (uint8_t)(hll->listed % 256);
    out[5] = (uint8_t)(hll->listed / 256);
    out[6] = (uint8_t)hll->precision;
    if (body > 0) {
      memcpy(out + HEADER_SIZE, is_list ? (const void*)hll->list : hll->registers, body);
    }
  }
  return HEADER_SIZE + body;
}

static bool read_list(struct own_hll* hll, const uint8_t* body, size_t size, size_t listed) {
  if (size != listed * sizeof(uint32_t)) {
    return false;
  }
  for (size_t i = 0; i < listed; ++i) {
    uint32_t coupon = 0;
    memcpy(&coupon, body + i * sizeof coupon, sizeof coupon);
    if (rank_of(coupon) > TOP_RANK) {
      return false;
    }
    take_coupon(hll, coupon);
  }
  return true;
}

static bool read_registers(struct own_hll* hll, const uint8_t* body, size_t size) {
  if (size != registers_in(hll)) {
    return false;
  }
  give_up_the_list(hll);
  for (size_t i = 0; i < size; ++i) {
    if (body[i] > TOP_RANK) {
      return false;
    }
    hll->registers[i] = body[i];
  }
  return true;
}

struct own_hll* own_hll_read(const uint8_t* bytes, size_t size) {
  if (size < HEADER_SIZE || memcmp(bytes, "OWN", 3) != 0) {
    return NULL;
  }
  struct own_hll* hll = own_hll_new(bytes[6]);
  if (hll == NULL) {
    return NULL;
  }
  const uint8_t* body = bytes + HEADER_SIZE;
  const bool is_read = bytes[3] == 'L'
                           ? read_list(hll, body, size - HEADER_SIZE, bytes[4] + 256U * bytes[5])
                           : read_registers(hll, body, size - HEADER_SIZE);
  if (!is_read) {
    own_hll_free(hll);
    return NULL;
  }
  return hll;
}
