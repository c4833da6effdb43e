#include "hll/profile.hpp"

#include <array>

namespace hll {
namespace {

constexpr std::array kProfiles{
    Profile{},
    Profile{.name = "ertl-2019",
            .builds = "Redis from 5.0.6, and Valkey, without the 2025 fix",
            .walks = Walks::fixed_2019},
    Profile{.name = "ertl",
            .builds = "Redis 5.0.0 to 5.0.3",
            .walks = Walks::unfixed,
            .add_checks_end = false},
    Profile{.name = "beta-2019",
            .builds = "Redis 4.0.14",
            .estimator = Estimator::beta,
            .walks = Walks::fixed_2019,
            .max_rank = 50,
            .add_checks_end = false},
    Profile{.name = "classic-2019",
            .builds = "Redis 3.2.13",
            .estimator = Estimator::classic,
            .walks = Walks::fixed_2019,
            .max_rank = 50,
            .sparse_merge = false,
            .add_checks_end = false},
    Profile{.name = "classic",
            .builds = "Redis 2.8.9 to 3.2.12",
            .estimator = Estimator::classic,
            .walks = Walks::unfixed,
            .max_rank = 50,
            .sparse_merge = false,
            .add_checks_end = false},
};

}  // namespace

std::span<const Profile> profiles() { return kProfiles; }

const Profile& newest_profile() { return kProfiles.front(); }

const Profile* find_profile(std::string_view name) {
  for (const Profile& profile : kProfiles) {
    if (profile.name == name) {
      return &profile;
    }
  }
  return nullptr;
}

}  // namespace hll
