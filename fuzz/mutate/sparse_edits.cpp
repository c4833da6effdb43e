#include "fuzz/mutate/edits.hpp"
#include "harness/generate/values.hpp"

namespace hllcheck::fuzz {
namespace {

using hll::sparse::Opcode;
using hll::sparse::opcode_for;

std::uint64_t registers_in(std::span<const RepeatedOpcode> part) {
  std::uint64_t total = 0;
  for (const RepeatedOpcode& one : part) {
    total += one.opcode.run * one.repeat;
  }
  return total;
}

std::uint32_t longest_run(const Opcode& opcode) {
  if (opcode.kind == hll::sparse::Kind::val) {
    return hll::sparse::kMaxValRun;
  }
  return opcode.kind == hll::sparse::Kind::zero ? hll::sparse::kMaxZeroRun
                                                : hll::sparse::kMaxXzeroRun;
}

SparseBody::iterator place_in(SparseBody& body, std::size_t index) {
  return body.begin() + static_cast<std::ptrdiff_t>(index);
}

Opcode any_opcode(Random& random) {
  if (!random.one_in(3)) {
    const std::uint8_t value = random_rank(random, hll::sparse::kMaxValue);
    return opcode_for(value,
                      static_cast<std::uint32_t>(random.between(1, hll::sparse::kMaxValRun)));
  }
  const std::uint32_t run = random.pick(kEdgeRuns);
  return random.one_in(4) ? Opcode{hll::sparse::Kind::xzero, 0, run} : opcode_for(0, run);
}

// Zero runs are shortened first, so that the edit itself survives.
void set_total(SparseBody& body, std::uint64_t wanted, Random& random) {
  std::uint64_t total = registers_in(body);
  const std::size_t start = random.below(body.size());
  for (std::size_t i = 0; i < body.size() && total > wanted; ++i) {
    RepeatedOpcode& one = body[(start + i) % body.size()];
    if (one.opcode.value == 0 && one.repeat == 1) {
      const auto cut =
          static_cast<std::uint32_t>(std::min<std::uint64_t>(one.opcode.run - 1, total - wanted));
      one.opcode.run -= cut;
      total -= cut;
    }
  }
  while (total > wanted) {
    RepeatedOpcode& last = body.back();
    const std::uint64_t dropped = std::min(last.repeat, (total - wanted - 1) / last.opcode.run + 1);
    total -= dropped * last.opcode.run;
    if ((last.repeat -= dropped) == 0) {
      body.pop_back();
    }
  }
  while (total < wanted) {
    const auto run = static_cast<std::uint32_t>(std::min(wanted - total, hll::kRegisterCount));
    body.insert(place_in(body, random.below(body.size() + 1)), {opcode_for(0, run)});
    total += run;
  }
}

void usually_repair_total(SparseBody& body, Random& random) {
  if (!random.one_in(5)) {
    const std::uint64_t all = hll::kRegisterCount;
    set_total(body, random.one_in(8) ? random.near(all, 4, 2 * all) : all, random);
  }
}

// Repeats one opcode until the total up to it is at, or somewhat past, what an integer can hold.
void grow_towards_limit(SparseBody& body, std::size_t at, Random& random) {
  Opcode& opcode = body[at].opcode;
  if (!random.one_in(3)) {
    opcode = random.one_in(2) ? opcode : Opcode{hll::sparse::Kind::xzero};
    opcode.run = longest_run(opcode);
  }
  const std::uint64_t limit = std::uint64_t{1} << random.pick({7U, 8U, 15U, 16U, 31U, 32U});
  const std::uint64_t total =
      limit + random.pick({0UL, hll::kRegisterCount, random.scaled(limit / 2)});
  const std::uint64_t others =
      registers_in(std::span(body).first(at)) +
      (random.one_in(2) ? 0 : registers_in(std::span(body).subspan(at + 1)));
  const std::uint64_t missing = total - std::min(total, others);
  body[at].repeat = std::max<std::uint64_t>(missing / opcode.run, 1);
  const auto rest = static_cast<std::uint32_t>(missing % opcode.run);
  // A total that has wrapped does harm only through what comes after it.
  if (random.one_in(2)) {
    body.insert(place_in(body, at + 1), {any_opcode(random)});
  }
  if (rest != 0) {
    body.insert(place_in(body, at), {opcode_for(0, rest)});
  }
}

void split_opcode(SparseBody& body, std::size_t at, Random& random) {
  Opcode first = body[at].opcode;
  if (first.run > 1) {
    first.run = static_cast<std::uint32_t>(random.scaled(first.run - 1));
    body[at].opcode.run -= first.run;
    body.insert(place_in(body, at + random.below(2)), {opcode_for(first.value, first.run)});
  }
}

}  // namespace

SparseBody body_from(std::span<const Piece> pieces) {
  SparseBody body;
  for (const Piece& piece : pieces) {
    for (const Opcode& opcode : hll::sparse::opcodes(piece.repeat == 0 ? "" : piece.bytes)) {
      body.push_back({opcode, piece.repeat});
    }
  }
  return body;
}

std::vector<Piece> pieces_of(const SparseBody& body) {
  std::vector<Piece> pieces;
  for (const RepeatedOpcode& one : body) {
    if (pieces.empty() || one.repeat != 1 || pieces.back().repeat != 1) {
      pieces.push_back({"", one.repeat});
    }
    hll::sparse::append(pieces.back().bytes, one.opcode);
  }
  return pieces;
}

void edit_body(SparseBody& body, Random& random) {
  if (body.empty()) {
    body.push_back({any_opcode(random)});
  }
  const std::size_t at = random.below(body.size());
  switch (random.below(10)) {
    case 0:
      grow_towards_limit(body, at, random);
      return;
    case 1:
      body[at].opcode = any_opcode(random);
      break;
    case 2:
      body[at].opcode.run = static_cast<std::uint32_t>(
          1 + random.near(random.pick({body[at].opcode.run, random.pick(kEdgeRuns)}) - 1, 1,
                          longest_run(body[at].opcode) - 1));
      break;
    case 3:
      split_opcode(body, at, random);
      break;
    case 4:
      body.erase(place_in(body, at), place_in(body, at + random.scaled(body.size() - at)));
      break;
    case 5:
      std::swap(body[at], body[random.below(body.size())]);
      break;
    case 6:
      body[at].repeat = random.scaled(random.one_in(8) ? hll::kRegisterCount : 32);
      break;
    case 7:
      body.push_back({any_opcode(random)});
      break;
    default:
      body.insert(place_in(body, at), {random.one_in(3) ? body[at].opcode : any_opcode(random)});
  }
  usually_repair_total(body, random);
}

void splice_bodies(SparseBody& body, const SparseBody& other, Random& random) {
  body.resize(random.below(body.size() + 1));
  body.insert(body.end(), other.begin() + static_cast<std::ptrdiff_t>(random.below(other.size())),
              other.end());
  usually_repair_total(body, random);
}

}  // namespace hllcheck::fuzz
