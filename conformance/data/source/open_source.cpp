#include "conformance/data/source/open_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "conformance/data/backup/finder.hpp"
#include "conformance/data/backup/manifest.hpp"
#include "conformance/data/server/deployment.hpp"
#include "conformance/data/source/loader.hpp"
#include "harness/base/text.hpp"
#include "harness/system/digest.hpp"
#include "harness/system/user_files.hpp"
#include "harness/target/detect_facts.hpp"
#include "harness/triage/advisory_hints.hpp"

namespace hllcheck {
namespace {

class ServerSource final : public Source {
 public:
  ServerSource(const Address& address, std::unique_ptr<Deployment> deployment)
      : deployment_(std::move(deployment)) {
    const std::string& primary = deployment_->primary();
    about.name = address.name() + (primary.empty() ? "" : " (" + printable(primary) + ")");
    database = address.database;
    try {
      Session& session = deployment_->main_session();
      const ServerFacts& facts = session.facts();
      about.version = facts.product.empty() ? "" : facts.product + " " + facts.version;
      sparse_limit =
          sparse_limit_of([&](const hll::Command& command) { return session.ask(command); });
    } catch (const NodeLost&) {
      about.version.clear();  // reading it will leave a gap
    }
    about.advisories = hinted_advisories(about.version);
  }

  void read(const ValueVisitor& visitor, Reading& reading, Progress& progress) override {
    deployment_->read(visitor, reading, progress);
  }

  [[nodiscard]] bool is_live() const override { return true; }

  std::vector<Lookup> look_up(std::uint32_t number, std::span<const std::string> keys) override {
    return deployment_->look_up(number, keys);
  }

 private:
  std::unique_ptr<Deployment> deployment_;
};

// A part of an append-only file stands for the whole.
std::string whole_of(const std::string& name) {
  return name == "-" ? name : manifest_listing(name).value_or(name).string();
}

class BackupSource final : public Source {
 public:
  BackupSource(const std::string& name, const SourceOptions& options, Progress& progress)
      : given_(name), path_(whole_of(name)), options_(options) {
    if (name != "-" && access(name.c_str(), R_OK) != 0) {
      const std::string reason = system_reason();
      throw InputError(
          fmt::format("cannot read {}: {}. Give a backup, a folder of them, or an address such as "
                      "redis://HOST:PORT.",
                      without_password(name), reason));
    }
    note_input(path_);
    if (is_manifest_name(path_)) {
      const std::vector<fs::path> parts = read_manifest(path_, path_).parts;
      std::for_each(parts.begin(), parts.end(), note_input);
    }
    about.name = path_ == "-" ? "standard input" : path_;
    if (!options.loader.empty()) {
      loader_.emplace(options, progress);
    }
  }

  void read(const ValueVisitor& visitor, Reading& reading, Progress& progress) override {
    if (given_ != path_) {
      reading.notes.push_back(fmt::format(
          "{} is one part of an append-only file, so all that {} lists was read.", given_, path_));
    }
    std::error_code no_size;
    const std::uintmax_t size = fs::file_size(path_, no_size);
    const bool is_one_file = !no_size && !is_manifest_name(path_);
    Sha256 digest;
    std::uint64_t done = 0;
    const auto observe = [&](std::string_view piece) {
      done += piece.size();
      if (is_one_file) {
        digest.add(piece);
      }
      if (is_one_file && size >> 20 > 0) {
        progress.show("Reading " + printable(about.name), done >> 20, size >> 20, " MiB");
      }
    };
    const auto handle = [&](const Backup& backup) {
      const auto hand_over = [&] {
        return read_with_usual_server(backup, options_, visitor, reading, progress);
      };
      try {
        loader_ ? loader_->read(backup, visitor, reading, progress)
                : read_backup(backup, {options_.match, hand_over}, visitor, reading);
      } catch (const Untestable& error) {
        reading.gaps.push_back({"All of " + backup.name, error.what()});
      }
    };
    find_backups(path_, handle, reading, observe);
    about.version = reading.writer;
    about.sha256 = is_one_file && done == size ? to_hex(digest.take()) : "";
  }

 private:
  std::string given_;
  std::string path_;
  SourceOptions options_;
  std::optional<Loader> loader_;
};

}  // namespace

std::vector<DataSource> open_sources(const std::string& name, const SourceOptions& options,
                                     Progress& progress) {
  std::vector<DataSource> sources;
  if (!is_address(name)) {
    sources.push_back(std::make_unique<BackupSource>(name, options, progress));
    return sources;
  }
  const Address address = parse_address(name, options.access);
  const Duration timeout = options.timeout;
  Sessions sessions([timeout](const Address& node) { return open_session(node, timeout); },
                    timeout);
  for (auto& deployment :
       open_deployments(std::move(sessions), address, {options.match, options.rate})) {
    sources.push_back(std::make_unique<ServerSource>(address, std::move(deployment)));
  }
  return sources;
}

DataSource open_source(const std::string& name, const SourceOptions& options, Progress& progress) {
  std::vector<DataSource> sources = open_sources(name, options, progress);
  if (sources.size() > 1) {
    throw InputError(fmt::format(
        "a Sentinel watches {} primaries, such as {} and {}; add ?primary=NAME to its address",
        sources.size(), sources[0]->about.name, sources[1]->about.name));
  }
  return std::move(sources.front());
}

DataSource open_source(const SourceOptions& options, Progress& progress) {
  check_source_names(std::span(&options.name, 1), options);
  std::error_code ignored;
  if (options.loader.empty() && options.name != "-" && fs::is_regular_file(options.name, ignored)) {
    Reading unused;
    open_source(options.name, options, progress)
        ->read({[](const StoredValue&) {}}, unused, progress);
  }
  return open_source(options.name, options, progress);
}

void check_source_names(std::span<const std::string> names, const SourceOptions& options) {
  if (!options.loader.empty() && std::all_of(names.begin(), names.end(), is_address)) {
    throw InputError("--with names the server that loads an RDB file, and this is an address");
  }
  if (std::count(names.begin(), names.end(), "-") > 1) {
    throw InputError("standard input can be read only once");
  }
}

std::vector<std::string> distinct_source_names(std::span<const std::string> names) {
  std::set<fs::path> seen;
  std::vector<std::string> distinct;
  for (const std::string& name : names) {
    std::error_code error;
    const fs::path real = is_address(name) ? fs::path(name) : fs::canonical(whole_of(name), error);
    if (error || seen.insert(real).second) {
      distinct.push_back(name);
    }
  }
  return distinct;
}

void add_reading(Results& results, const Reading& reading) {
  // A folder may have any number of files.
  constexpr std::size_t kMostLines = 100;
  for (const Gap& gap : std::span(reading.gaps).first(std::min(kMostLines, reading.gaps.size()))) {
    results.add_gap(gap);
  }
  if (reading.gaps.size() > kMostLines) {
    results.add_gap({counted(reading.gaps.size() - kMostLines, "more part") + " of the data",
                     "they could not be read either"});
  }
  for (std::size_t i = 0; i < std::min(kMostLines, reading.notes.size()); ++i) {
    results.add_note(reading.notes[i]);
  }
}

}  // namespace hllcheck
