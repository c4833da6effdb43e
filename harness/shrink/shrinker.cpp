#include "harness/shrink/shrinker.hpp"

#include <bit>

#include "harness/case/case_file.hpp"
#include "harness/generate/values.hpp"

namespace hllcheck::harness {
namespace {

// Longer arguments are simplified only piece by piece, without expanding them.
constexpr std::size_t kLongestExpanded = 64 << 10;
// After so many removals in a row that made the case pass, no more are tried.
constexpr std::size_t kMostRefusalsOfSteps = 200;
constexpr std::size_t kMostRefusalsInArgument = 40;

template <typename Sequence>
void erase_span(Sequence& sequence, std::size_t start, std::size_t length) {
  const auto first = sequence.begin() + static_cast<std::ptrdiff_t>(start);
  sequence.erase(first, first + static_cast<std::ptrdiff_t>(length));
}

// Tries to remove spans of `size()` items: halves first, then ever shorter ones. `remove` gets a
// start and a length, and says whether the case still failed without that span.
void remove_spans(const std::function<std::size_t()>& size,
                  const std::function<bool(std::size_t, std::size_t)>& remove,
                  std::size_t most_refusals = kMostRefusalsInArgument) {
  std::size_t refusals = 0;
  std::size_t left = size();
  for (std::size_t length = std::bit_ceil(left); length > 0; length /= 2) {
    // From the end, so that a removal does not move the spans still to be tried.
    for (std::size_t end = left; end > 0;) {
      const std::size_t start = (end - 1) / length * length;
      if (remove(start, end - start)) {
        refusals = 0;
        left = size();
      } else if (++refusals > most_refusals) {
        return;
      }
      end = std::min(start, left);
    }
  }
}

// Tries an argument in place of the current one, and says whether it was kept.
using TryArgument = std::function<bool(const Argument&)>;

// Offers ever simpler forms of one argument, building on each one that is kept.
class Simplifier {
 public:
  Simplifier(Argument argument, TryArgument keep)
      : best_(std::move(argument)), keep_(std::move(keep)) {}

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

  // Bytes that are the same as before count as kept, so that they use up no refusals.
  bool offer_bytes(const std::string& bytes) {
    return bytes == best_.bytes() || offer(Argument(fold(bytes)));
  }

  // Subtracts as much as it can from a number, in powers of two.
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
    remove_spans([this] { return best_.pieces.size(); },
                 [this](std::size_t start, std::size_t length) {
                   Argument shorter = best_;
                   erase_span(shorter.pieces, start, length);
                   return offer(std::move(shorter));
                 });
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
    remove_spans([this] { return best_.bytes().size(); },
                 [this](std::size_t start, std::size_t length) {
                   return offer_bytes(best_.bytes().erase(start, length));
                 });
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
      remove_spans([this] { return best_.bytes().size() - hll::kHeaderSize; },
                   [&](std::size_t start, std::size_t length) {
                     std::string bytes = best_.bytes();
                     for (std::size_t i = start; i < start + length; ++i) {
                       bytes[hll::kHeaderSize + i] = pattern[i % pattern.size()];
                     }
                     return offer_bytes(bytes);
                   });
    }
  }

  [[nodiscard]] Opcodes opcodes() const {
    return hll::sparse::opcodes(hll::body_of(best_.bytes()));
  }

  // Puts `zeros` zero registers in place of some opcodes.
  bool offer_zeros(std::size_t start, std::size_t length, std::uint64_t zeros) {
    Opcodes changed = opcodes();
    erase_span(changed, start, length);
    while (zeros > 0) {
      const auto run = static_cast<std::uint32_t>(std::min(zeros, hll::kRegisterCount));
      changed.insert(changed.begin() + static_cast<std::ptrdiff_t>(start), opcode_for(0, run));
      zeros -= run;
    }
    return offer_bytes(best_.bytes().substr(0, hll::kHeaderSize) + hll::sparse::spell(changed));
  }

  void simplify_opcodes() {
    const auto count = [this] { return opcodes().size(); };
    if (!hll::parse(best_.bytes())) {
      remove_spans(count, [this](std::size_t start, std::size_t length) {
        return offer_zeros(start, length, 0);
      });
    }
    // Zeros of the same total leave every other opcode over the registers that it had.
    remove_spans(count, [this](std::size_t start, std::size_t length) {
      const Opcodes all = opcodes();
      return offer_zeros(start, length, total_of(std::span(all).subspan(start, length)));
    });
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
  TryArgument keep_;
};

// The index from which a command takes any number of arguments.
std::size_t first_optional_argument(const Step& step) {
  const std::string name = upper_case(step[0].bytes());
  // Without its destination, a source of PFMERGE would become the destination.
  if (is_among(name, {"PFADD", "PFMERGE"})) {
    return std::min<std::size_t>(2, step.size());
  }
  return is_among(name, {"PFCOUNT", "DEL", "EXISTS"}) ? 1 : step.size();
}

class Shrinker {
 public:
  Shrinker(Case failing, const std::function<Attempt(const Case&)>& attempt)
      : best_(std::move(failing)), weight_(weight_of(best_)), attempt_(attempt) {}

  Case run() && {
    drop_circumstances();
    for (Weight before; before != weight_ && !gave_up_;) {
      before = weight_;
      drop_steps();
      for (std::size_t step = best_.steps.size(); step-- > 0 && !gave_up_;) {
        drop_arguments(step);
      }
      drop_steps();
      for (std::size_t step = 0; step < best_.steps.size() && !gave_up_; ++step) {
        simplify_arguments(step);
      }
    }
    return std::move(best_);
  }

 private:
  // `change` edits a copy of the best case.
  template <typename Change>
  bool offer(Change change) {
    if (gave_up_) {
      return false;
    }
    Case candidate = best_;
    change(candidate);
    const Weight weight = weight_of(candidate);
    if (candidate.steps.empty() || !(weight < weight_)) {
      return false;
    }
    const Attempt outcome = attempt_(candidate);
    gave_up_ = outcome == Attempt::give_up;
    if (outcome == Attempt::still_fails) {
      best_ = std::move(candidate);
      weight_ = weight;
    }
    return outcome == Attempt::still_fails;
  }

  // Each attempt starts a server, and a cluster takes seconds. So the cluster goes first, and the
  // others by halves.
  void drop_circumstances() {
    const auto drop = [&](std::span<const Circumstance> some) {
      return offer([&](Case& changed) {
        for (const Circumstance one : some) {
          changed.circumstances.remove(one);
        }
      });
    };
    const std::function<void(std::span<const Circumstance>)> drop_by_halves = [&](auto some) {
      if (!drop(some) && some.size() > 1) {
        drop_by_halves(some.first(some.size() / 2));
        drop_by_halves(some.subspan(some.size() / 2));
      }
    };
    if (drop(best_.circumstances.list())) {
      return;
    }
    std::vector<Circumstance> all = best_.circumstances.list();
    const auto quick = std::stable_partition(
        all.begin(), all.end(), [](Circumstance one) { return facts_of(one).has(Trait::slow); });
    drop(std::span(all.begin(), quick));
    drop_by_halves(std::span(quick, all.end()));
    for (const Circumstance one : best_.circumstances.list()) {
      try_plainer(one);
    }
  }

  void try_plainer(Circumstance one) {
    Circumstances others = best_.circumstances;
    others.remove(one);
    if (const auto simpler = circumstance_named(facts_of(one).simpler);
        simpler && !conflict_of(*simpler, others)) {
      others.add(*simpler);
      offer([&](Case& changed) { changed.circumstances = others; });
    }
  }

  void drop_steps() {
    remove_spans([&] { return best_.steps.size(); },
                 [&](std::size_t start, std::size_t length) {
                   return offer([&](Case& changed) { erase_span(changed.steps, start, length); });
                 },
                 kMostRefusalsOfSteps);
  }

  void drop_arguments(std::size_t step) {
    const std::size_t first = first_optional_argument(best_.steps[step]);
    remove_spans([&] { return best_.steps[step].size() - first; },
                 [&](std::size_t start, std::size_t length) {
                   return offer([&](Case& changed) {
                     erase_span(changed.steps[step], first + start, length);
                   });
                 },
                 kMostRefusalsOfSteps);
  }

  void simplify_arguments(std::size_t step) {
    for (std::size_t at = 1; at < best_.steps[step].size() && !gave_up_; ++at) {
      Simplifier(best_.steps[step][at], [&](const Argument& simpler) {
        return offer([&](Case& changed) { changed.steps[step][at] = simpler; });
      }).run();
    }
  }

  Case best_;
  Weight weight_;
  const std::function<Attempt(const Case&)>& attempt_;
  bool gave_up_ = false;
};

}  // namespace

Weight weight_of(const Case& whole) {
  constexpr std::size_t kNumberText = 4;
  Weight weight{.steps = whole.steps.size(), .bytes = extent_of(whole).bytes};
  for (const Circumstance one : whole.circumstances.list()) {
    weight.circumstances += facts_of(one).simpler.empty() ? 1U : 2U;
  }
  for (const Step& step : whole.steps) {
    for (const Argument& argument : step) {
      weight.text += 1 + (argument.series ? kNumberText : 0);
      weight.nonzero += argument.series ? argument.series->rank : 0U;
      for (const Piece& piece : argument.pieces) {
        weight.text += piece.bytes.size() + (piece.repeat == 1 ? 0 : kNumberText);
        weight.nonzero +=
            piece.bytes.size() - static_cast<std::size_t>(std::ranges::count(piece.bytes, '\0'));
      }
    }
  }
  return weight;
}

Case shrink(Case failing, const std::function<Attempt(const Case&)>& attempt) {
  for (Step& step : failing.steps) {
    for (Argument& argument : step) {
      if (argument.is_literal()) {
        argument = Argument(fold(argument.bytes()));
      }
    }
  }
  return Shrinker(std::move(failing), attempt).run();
}

}  // namespace hllcheck::harness
