#include "hll/editor.hpp"

#include <stdexcept>

#include "hll/dense.hpp"
#include "hll/walk.hpp"

namespace hll {
namespace {

constexpr int kTidyUpSteps = 5;

// What an opcode gives way to when the register `before` places into it is raised.
std::string split(sparse::Opcode opcode, std::uint32_t before, std::uint8_t rank) {
  const std::uint32_t after = opcode.run - before - 1;
  std::string parts;
  if (before > 0) {
    sparse::append(parts, sparse::opcode_for(opcode.value, before));
  }
  sparse::append(parts, sparse::opcode_for(rank, 1));
  if (after > 0) {
    sparse::append(parts, sparse::opcode_for(opcode.value, after));
  }
  return parts;
}

bool can_join(sparse::Opcode first, sparse::Opcode second) {
  return first.kind == sparse::Kind::val && first.value == second.value &&
         first.run + second.run <= sparse::kMaxValRun;
}

}  // namespace

Editor::Editor(std::string& value, const Profile& profile, std::uint64_t sparse_limit)
    : value_(value), profile_(profile), sparse_limit_(sparse_limit), header_(*read_header(value)) {}

Edit Editor::raise(Placement placement) {
  if (placement.index >= kRegisterCount || placement.rank > kMaxRegister) {
    throw std::out_of_range("the register index or the rank is out of range");
  }
  if (header_.encoding == Encoding::dense) {
    const bool rose = dense::raise(std::span(value_).subspan(kHeaderSize), placement);
    return rose ? Edit::changed : Edit::unchanged;
  }
  return placement.rank > sparse::kMaxValue ? raise_by_turning_dense(placement)
                                            : raise_sparse(placement);
}

Edit Editor::turn_dense() {
  if (header_.encoding == Encoding::dense) {
    return Edit::unchanged;
  }
  Registers registers{};
  const Walked walked = copy_walk(body_of(value_), profile_.walks, registers);
  if (walked != Walked::accepted) {
    return walked == Walked::refused ? Edit::refused : Edit::unsafe;
  }
  header_.encoding = Encoding::dense;
  value_.replace(kHeaderSize, std::string::npos, dense::encode(registers));
  write_header(header_, value_);
  return Edit::changed;
}

void Editor::mark_stale() {
  if (!header_.stale) {
    header_.stale = true;
    write_header(header_, value_);
  }
}

void Editor::cache_count(std::uint64_t count) {
  header_.cached_count = count;
  header_.stale = false;
  write_header(header_, value_);
}

std::optional<Editor::Found> Editor::find(std::size_t index, Position from) const {
  const std::string_view body = body_of(value_);
  Position before = from;
  for (Position at = from; at.offset < body.size();) {
    const sparse::Opcode opcode = sparse::opcode_at(body, at.offset);
    if (index < at.first_index + opcode.run) {
      return Found{at, before, opcode};
    }
    before = at;
    at = {at.offset + opcode.size(), at.first_index + opcode.run};
  }
  return std::nullopt;
}

Edit Editor::raise_sparse(Placement placement) {
  std::optional<Found> found = find(placement.index, resume_);
  if (found && found->at.offset == resume_.offset && resume_.offset != 0) {
    // The register, or the opcode before it, lies before the place where the walk resumed.
    found = find(placement.index, {});
  }
  if (!found) {
    return profile_.add_checks_end ? Edit::refused : Edit::unsafe;
  }
  resume_ = found->before;
  const sparse::Opcode opcode = found->opcode;
  if (placement.rank <= opcode.value) {
    return Edit::unchanged;
  }
  const std::size_t start = kHeaderSize + found->at.offset;
  if (start + opcode.size() > value_.size()) {
    return Edit::undefined;  // the opcode is cut off
  }
  const auto before = static_cast<std::uint32_t>(placement.index - found->at.first_index);
  const std::string parts = split(opcode, before, placement.rank);
  const std::size_t new_size = value_.size() - opcode.size() + parts.size();
  if (new_size > value_.size() && new_size > sparse_limit_) {
    return raise_by_turning_dense(placement);
  }
  value_.replace(start, opcode.size(), parts);
  tidy_up(found->before.offset);
  mark_stale();
  return Edit::changed;
}

Edit Editor::raise_by_turning_dense(Placement placement) {
  const Edit turned = turn_dense();
  if (turned == Edit::changed) {
    dense::raise(std::span(value_).subspan(kHeaderSize), placement);
  }
  return turned;
}

void Editor::tidy_up(std::size_t offset) {
  for (int step = 0; step < kTidyUpSteps; ++step) {
    const std::string_view body = body_of(value_);
    const sparse::Opcode first = sparse::opcode_at(body, offset);
    const std::size_t next = offset + first.size();
    if (next >= body.size()) {
      return;
    }
    const sparse::Opcode second = sparse::opcode_at(body, next);
    if (can_join(first, second)) {
      std::string joined;
      sparse::append(joined, sparse::opcode_for(first.value, first.run + second.run));
      value_.replace(kHeaderSize + offset, 2, joined);
    } else {
      offset = next;
    }
  }
}

}  // namespace hll
