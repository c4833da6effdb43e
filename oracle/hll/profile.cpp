#include "hll/profile.hpp"

#include <array>

namespace hll {
namespace {

constexpr std::array kProfiles{
    Profile{},
    Profile{.name = "ertl-2019",
            .builds = "Redis from 7.0.1, and Valkey, without the fix for CVE-2025-32023",
            .walks = Walks::fixed_2019},
    Profile{.name = "ertl-2019-7.0.0",
            .builds = "Redis 7.0.0",
            .walks = Walks::fixed_2019,
            .read_only_scripts_count = true},
    Profile{.name = "ertl-2025-6.2",
            .builds = "Redis 6.2 with the fix for CVE-2025-32023",
            .replica_counts_expired = true},
    Profile{.name = "ertl-2019-6.2",
            .builds = "Redis 5.0.6 to 6.2, without the fix for CVE-2025-32023",
            .walks = Walks::fixed_2019,
            .replica_counts_expired = true},
    Profile{.name = "ertl",
            .builds = "Redis 5.0.0 to 5.0.3",
            .walks = Walks::unfixed,
            .add_checks_end = false,
            .replica_counts_expired = true},
    Profile{.name = "beta-2019",
            .builds = "Redis 4.0.14",
            .estimator = Estimator::beta,
            .walks = Walks::fixed_2019,
            .max_rank = 50,
            .add_checks_end = false,
            .replica_counts_expired = true},
    Profile{.name = "classic-2019",
            .builds = "Redis 3.2.13",
            .estimator = Estimator::classic,
            .walks = Walks::fixed_2019,
            .max_rank = 50,
            .sparse_merge = false,
            .add_checks_end = false,
            .replica_counts_expired = true},
    Profile{.name = "classic",
            .builds = "Redis 2.8.9 to 3.2.12",
            .estimator = Estimator::classic,
            .walks = Walks::unfixed,
            .max_rank = 50,
            .sparse_merge = false,
            .add_checks_end = false,
            .replica_counts_expired = true},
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
