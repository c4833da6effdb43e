// The mutator's hooks for libFuzzer.
#include "fuzz/mutate/mutator.hpp"
#include "fuzz/targets/fuzz_target.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

namespace {

std::string_view text_at(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

std::size_t mutate_into(std::uint8_t* out, const hllcheck::fuzz::Mutation& mutation) {
  return mutate(*hllcheck::fuzz::linked_target().space, mutation)
      .copy(reinterpret_cast<char*>(out), mutation.longest);
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t capacity, unsigned seed) {
  return mutate_into(data, {text_at(data, size), {}, capacity, seed, LLVMFuzzerMutate});
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t first_size,
                                                 const std::uint8_t* second,
                                                 std::size_t second_size, std::uint8_t* out,
                                                 std::size_t capacity, unsigned seed) {
  // libFuzzer chooses evenly between its two hooks.
  return mutate_into(
      out, {text_at(first, first_size), text_at(second, second_size), capacity, seed, nullptr, 2});
}
