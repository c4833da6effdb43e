#include "conformance/audit/upgrade/count_shift.hpp"

#include <fmt/format.h>

#include <cmath>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr int kSetsMeasured = 12;

CountShifts::Shift shift_of(std::vector<float> percents) {
  std::sort(percents.begin(), percents.end());
  return percents.empty()
             ? CountShifts::Shift{}
             : CountShifts::Shift{percents.size(), percents[percents.size() / 2], percents.back()};
}

std::string percent_text(double percent) {
  return percent > 0 && percent < 0.01 ? "under 0.01%" : fmt::format("{:.2f}%", percent);
}

// One set that grows to 300,000 elements. Every second step counts it, at these `sizes`.
struct GrowingSet {
  explicit GrowingSet(const std::string& prefix) {
    for (std::uint64_t size = 10, held = 0; size <= 300'000;
         held = std::exchange(size, size + size / 6)) {
      steps.add({"PFADD", "k", Argument::numbers(prefix, held + 1, size)});
      steps.add({"PFCOUNT", "k"});
      sizes.push_back(static_cast<double>(size));
    }
  }

  Case steps;
  std::vector<double> sizes;
};

}  // namespace

void CountShifts::add(std::int64_t before, std::int64_t after) {
  const double base = std::max(static_cast<double>(before), 1.0);
  const auto least =
      static_cast<std::uint64_t>(std::llround(std::pow(10, std::floor(std::log10(base)))));
  percents_[least].push_back(static_cast<float>(
      100 * std::abs(static_cast<double>(after) - static_cast<double>(before)) / base));
}

CountShifts::Shift CountShifts::overall() const {
  std::vector<float> all;
  for (const auto& [least, percents] : percents_) {
    extend(all, percents);
  }
  return shift_of(std::move(all));
}

Table CountShifts::table(std::string title, std::string noun) const {
  Table table{std::move(title),
              {"cardinality", std::move(noun), "typical change", "largest change"}};
  for (const auto& [least, percents] : percents_) {
    const Shift shift = shift_of(percents);
    table.rows.push_back({grouped(least) + " to " + grouped(10 * least - 1), grouped(shift.counts),
                          percent_text(shift.typical), percent_text(shift.worst)});
  }
  return table;
}

Json CountShifts::json() const {
  Json json = Json::array();
  for (const auto& [least, percents] : percents_) {
    const Shift shift = shift_of(percents);
    json.push_back({{"from_size", least},
                    {"counts", shift.counts},
                    {"typical_percent", shift.typical},
                    {"worst_percent", shift.worst}});
  }
  return json;
}

std::string shift_text(CountShifts::Shift shift) {
  return fmt::format("typically by {} and at worst by {}", percent_text(shift.typical),
                     percent_text(shift.worst));
}

CountShifts measure_shifts(Target& from, Target& to, const RunContext& context) {
  CountShifts shifts;
  for (int set = 0; set < kSetsMeasured; ++set) {
    const Plan plan = make_plan(GrowingSet(fmt::format("{}:{}:", context.seed, set)).steps, false);
    const Transcript before = from.run(plan, plan.exchanges.size(), {false, context.timeout});
    const Transcript after = to.run(plan, plan.exchanges.size(), {false, context.timeout});
    for (std::size_t at = 1; !before.failure && !after.failure &&
                             at < std::min(before.replies.size(), after.replies.size());
         at += 2) {
      shifts.add(before.replies[at].number, after.replies[at].number);
    }
  }
  return shifts;
}

Curve error_curve(const Subject& subject, const RunContext& context) {
  const GrowingSet set(fmt::format("{}:", context.seed));
  if (subject.target->reason_to_skip(make_plan(set.steps, false))) {
    return {};
  }
  const Transcript transcript = subject.target->run_for_set_up(set.steps, false, context.timeout);
  Curve curve{subject.role};
  for (std::size_t at = 1; at < transcript.replies.size(); at += 2) {
    const auto count = static_cast<double>(transcript.replies[at].number);
    curve.points.emplace_back(set.sizes[at / 2], 100 * (count / set.sizes[at / 2] - 1));
  }
  return curve;
}

}  // namespace hllcheck::conformance
