// One file holds every RapidCheck law of the oracle, because such files are slow to compile.
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include "hll/testing.hpp"

namespace hll::testing {
namespace {

// Clustered, so that runs meet and join, and with a rank that a sparse value may or may not hold.
std::vector<std::string> pick_elements(std::uint8_t top_rank) {
  const auto start = *rc::gen::element<std::size_t>(0, 60, 8000, kRegisterCount - 80);
  std::vector<std::string> elements;
  for (const std::uint32_t bits : *rc::gen::arbitrary<std::vector<std::uint32_t>>()) {
    const auto rank = static_cast<std::uint8_t>(1 + (bits >> 8U) % (bits % 4 == 0 ? top_rank : 2));
    elements.push_back(element_for({start + bits % 80, rank}, bits));
  }
  return elements;
}

Value value_of(const std::vector<std::string>& elements) {
  Value value;
  for (const std::string& element : elements) {
    value.add(element);
  }
  return value;
}

Registers united(Registers first, const Registers& second) {
  merge_into(first, second);
  return first;
}

void add_all(Model& model, const std::string& key, const std::vector<std::string>& elements) {
  Command command{"PFADD", key};
  command.insert(command.end(), elements.begin(), elements.end());
  model.run(command);
}

Registers stored_registers(const Model& model, const std::string& key) {
  return parse(model.stored(key).value())->registers;
}

RC_GTEST_PROP(Laws, TheHashInverts, (std::uint64_t wanted)) {
  RC_ASSERT(hash(element_with_hash(wanted)) == wanted);
}

RC_GTEST_PROP(Laws, ValuesRoundTrip, (bool dense, bool stale, std::uint64_t count)) {
  Value value = value_of(pick_elements(dense ? kMaxRank : sparse::kMaxValue));
  value.header = {dense ? Encoding::dense : Encoding::sparse, {1, 2, 3}, count >> 1U, stale};
  RC_ASSERT(*parse(serialize(value)) == value);
}

RC_GTEST_PROP(Laws, OpcodesRoundTrip, (std::string body)) {
  body += '\0';  // completes an XZERO that is cut off
  RC_ASSERT(sparse::spell(sparse::opcodes(body)) == body);
}

RC_GTEST_PROP(Laws, AnyBytesGiveAValueOrAnErrorInsideThem, (const std::string& tail)) {
  const std::string bytes = sparse_value("7f00").substr(0, *rc::gen::inRange(0U, 40U)) + tail;
  const Result<Value> value = parse(bytes);
  RC_ASSERT(static_cast<bool>(value) == (classify(bytes) == InputClass::sparse));
  RC_ASSERT(value || value.error().offset <= bytes.size());
}

RC_GTEST_PROP(Laws, SparseAndDenseAgreeAtAnyLimit, ()) {
  const std::vector<std::string> elements = pick_elements(34);
  Model limited(newest_profile(), *rc::gen::inRange(0U, 120U));
  Model dense;
  dense.run({"SET", "k", dense_value({})});
  add_all(limited, "k", elements);
  add_all(dense, "k", elements);
  RC_ASSERT(stored_registers(limited, "k") == value_of(elements).registers);
  RC_ASSERT(stored_registers(dense, "k") == value_of(elements).registers);
  RC_ASSERT(limited.run({"PFCOUNT", "k"}).reply == dense.run({"PFCOUNT", "k"}).reply);
}

RC_GTEST_PROP(Laws, OneCommandWritesWhatManyDo, ()) {
  const std::vector<std::string> elements = pick_elements(3);
  Model model;
  add_all(model, "once", elements);
  add_all(model, "singly", {});
  for (const std::string& element : elements) {
    add_all(model, "singly", {element});
  }
  RC_ASSERT(model.stored("once") == model.stored("singly"));
}

RC_GTEST_PROP(Laws, MergingIsCommutativeAssociativeAndIdempotent, ()) {
  const Registers a = value_of(pick_elements(kMaxRank)).registers;
  const Registers b = value_of(pick_elements(kMaxRank)).registers;
  const Registers c = value_of(pick_elements(kMaxRank)).registers;
  RC_ASSERT(united(a, b) == united(b, a));
  RC_ASSERT(united(united(a, b), c) == united(a, united(b, c)));
  RC_ASSERT(united(a, a) == a);
}

RC_GTEST_PROP(Laws, MergingEqualsAddingBothSets, ()) {
  const std::vector<std::string> first = pick_elements(34);
  const std::vector<std::string> second = pick_elements(34);
  Model model(newest_profile(), *rc::gen::inRange(0U, 200U));
  add_all(model, "a", first);
  add_all(model, "b", second);
  add_all(model, "both", first);
  add_all(model, "both", second);
  RC_ASSERT(model.run({"PFCOUNT", "a", "b"}).reply == model.run({"PFCOUNT", "both"}).reply);
  model.run({"PFMERGE", "a", "b"});
  RC_ASSERT(stored_registers(model, "a") == stored_registers(model, "both"));
}

}  // namespace
}  // namespace hll::testing
