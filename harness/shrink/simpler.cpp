#include <algorithm>
#include <bit>

#include "harness/case/case_file.hpp"
#include "harness/shrink/shrinker.hpp"
#include "hll/hll.hpp"

namespace hllcheck::harness {
namespace {

// Longer arguments are simplified only piece by piece, without expanding them.
constexpr std::size_t kLongestExpanded = 64 << 10;
constexpr std::size_t kTimeout = 40;

using Opcodes = std::vector<hll::sparse::Opcode>;

template <typename Sequence>
Sequence without_span(Sequence sequence, std::size_t start, std::size_t length) {
  const auto first = sequence.begin() + static_cast<std::ptrdiff_t>(start);
  sequence.erase(first, first + static_cast<std::ptrdiff_t>(length));
  return sequence;
}

class Simplifier {
 public:
  Simplifier(Argument argument, const TryArgument& keep)
      : best_(std::move(argument)), keep_(keep) {}

  void run() {
    if (best_.series) {
      narrow_series();
    } else if (extent_of(best_).bytes > kLongestExpanded) {
      simplify_pieces();
    } else if (best_.bytes().starts_with(hll::kMagic) && best_.bytes().size() >= hll::kHeaderSize) {
      simplify_value();
    } else {
      simplify_word();
    }
  }

 private:
  bool offer(Argument candidate) {
    const bool kept = candidate != best_ && keep_(candidate);
    if (kept) {
      best_ = std::move(candidate);
    }
    return kept;
  }

  // A change that changes nothing is not a refusal.
  bool offer_bytes(const std::string& bytes) {
    return bytes == best_.bytes() || offer(Argument(fold(bytes)));
  }

  // Takes as much as it can off a number, in powers of two.
  template <typename Reduce>
  void reduce(std::uint64_t most, Reduce reduced_by) {
    for (std::uint64_t amount = std::bit_floor(most); amount > 0; amount /= 2) {
      if (amount <= most) {
        Argument candidate = best_;
        reduced_by(candidate, amount);
        most -= offer(std::move(candidate)) ? amount : 0;
      }
    }
  }

  void narrow_series() {
    const auto span = [this] { return best_.series.value_or(Series{}).span(); };
    reduce(span(), [](Argument& argument, std::uint64_t amount) {
      argument.series->last = argument.series->at(argument.series->span() - amount);
    });
    reduce(span(), [](Argument& argument, std::uint64_t amount) {
      argument.series->first = argument.series->at(amount);
    });
    if (best_.series->rank > 1) {
      offer(Argument::elements(best_.series->first, best_.series->last, 1));
    }
  }

  void simplify_pieces() {
    whittle([this] { return best_.pieces.size(); },
            [this](std::size_t start, std::size_t length) {
              return offer(Argument(without_span(best_.pieces, start, length)));
            },
            kTimeout);
    shorten_repeats();
  }

  void shorten_repeats() {
    for (std::size_t i = 0; i < best_.pieces.size(); ++i) {
      reduce(
          std::max<std::uint64_t>(best_.pieces[i].repeat, 1) - 1,
          [i](Argument& argument, std::uint64_t amount) { argument.pieces[i].repeat -= amount; });
    }
  }

  // Keys and command words stay as they are: a shorter one would only be harder to read.
  void simplify_word() {
    const std::string word = best_.bytes();
    if (to_text(best_) == word && word.size() <= 24) {
      return;
    }
    if (offer("a") || offer(Argument::element(hll::place(word)))) {
      return;
    }
    whittle([this] { return best_.bytes().size(); },
            [this](std::size_t start, std::size_t length) {
              return offer_bytes(without_span(best_.bytes(), start, length));
            },
            kTimeout);
  }

  void simplify_value() {
    const hll::Result<hll::Header> header = hll::read_header(best_.bytes());
    if (!header) {
      offer_bytes(best_.bytes().substr(0, hll::kHeaderSize));
      fill_body();
      return;
    }
    for (const bool stale : {true, false}) {
      std::string plain = best_.bytes();
      hll::write_header({.encoding = header->encoding, .stale = stale}, plain);
      if (offer_bytes(plain)) {
        break;
      }
    }
    if (header->encoding == hll::Encoding::dense) {
      fill_body();
    } else {
      simplify_opcodes();
    }
  }

  // Makes spans of the body repeat its first three bytes, or zeros, so that they fold away.
  void fill_body() {
    const std::string first_group(hll::body_of(best_.bytes()).substr(0, 3));
    for (const std::string& pattern : {std::string(1, '\0'), first_group}) {
      whittle([this] { return best_.bytes().size() - hll::kHeaderSize; },
              [&](std::size_t start, std::size_t length) {
                std::string bytes = best_.bytes();
                for (std::size_t i = start; i < start + length; ++i) {
                  bytes[hll::kHeaderSize + i] = pattern[i % pattern.size()];
                }
                return offer_bytes(bytes);
              },
              kTimeout);
    }
  }

  [[nodiscard]] Opcodes opcodes() const {
    return hll::sparse::opcodes(hll::body_of(best_.bytes()));
  }

  // Puts `zeros` zero registers in place of some opcodes.
  bool offer_zeros(std::size_t start, std::size_t length, std::uint64_t zeros) {
    Opcodes changed = without_span(opcodes(), start, length);
    while (zeros > 0) {
      const auto run = static_cast<std::uint32_t>(std::min(zeros, hll::kRegisterCount));
      changed.insert(changed.begin() + static_cast<std::ptrdiff_t>(start),
                     hll::sparse::opcode_for(0, run));
      zeros -= run;
    }
    return offer_bytes(best_.bytes().substr(0, hll::kHeaderSize) + hll::sparse::spell(changed));
  }

  void simplify_opcodes() {
    const auto count = [this] { return opcodes().size(); };
    if (!hll::parse(best_.bytes())) {
      whittle(
          count,
          [this](std::size_t start, std::size_t length) { return offer_zeros(start, length, 0); },
          kTimeout);
    }
    // Zeros of the same total leave every other opcode over the registers that it had.
    whittle(
        count,
        [this](std::size_t start, std::size_t length) {
          const Opcodes all = opcodes();
          std::uint64_t total = 0;
          for (const hll::sparse::Opcode& opcode : std::span(all).subspan(start, length)) {
            total += opcode.run;
          }
          return offer_zeros(start, length, total);
        },
        kTimeout);
    respell_uniformly();
  }

  // Where only the length of a valid value matters, one repeated opcode folds it into a short line.
  void respell_uniformly() {
    const std::string bytes = best_.bytes();
    const std::size_t body = bytes.size() - hll::kHeaderSize;
    if (body <= 16 || body > hll::kRegisterCount || !hll::parse(bytes)) {
      return;
    }
    const auto singles = static_cast<std::uint32_t>(body - 2);
    std::string rest;
    hll::sparse::append(rest, {hll::sparse::Kind::xzero, 0, hll::sparse::kMaxXzeroRun - singles});
    const std::string header = bytes.substr(0, hll::kHeaderSize);
    const std::string zeros(singles, '\0');
    if (!offer_bytes(header + zeros + rest)) {
      offer_bytes(header + rest + zeros);
    }
  }

  Argument best_;
  const TryArgument& keep_;
};

}  // namespace

void whittle(const std::function<std::size_t()>& size,
             const std::function<bool(std::size_t, std::size_t)>& remove, std::size_t timeout) {
  std::size_t refusals = 0;
  std::size_t left = size();
  for (std::size_t length = std::bit_ceil(left); length > 0; length /= 2) {
    // From the end, so that a removal does not move the spans still to be tried.
    for (std::size_t end = left; end > 0;) {
      const std::size_t start = (end - 1) / length * length;
      if (remove(start, end - start)) {
        refusals = 0;
        left = size();
      } else if (++refusals > timeout) {
        return;
      }
      end = std::min(start, left);
    }
  }
}

void simplify(Argument argument, const TryArgument& keep) {
  Simplifier(std::move(argument), keep).run();
}

}  // namespace hllcheck::harness
