#include "conformance/data/source/open_source.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/system/digest.hpp"
#include "harness/system/user_files.hpp"
#include "harness/triage/vulnerabilities.hpp"

namespace hllcheck::conformance {
namespace {

std::vector<std::string> versions_of(std::span<const Holder> holders) {
  std::set<std::string> versions;
  for (const Holder& holder : holders) {
    versions.insert(holder.version);
  }
  versions.erase("");
  return {versions.begin(), versions.end()};
}

class ServerSource final : public Source {
 public:
  ServerSource(const Address& address, std::unique_ptr<Deployment> deployment)
      : deployment_(std::move(deployment)) {
    const std::string& primary = deployment_->primary();
    about.name = address.name() + (primary.empty() ? "" : " (" + printable(primary) + ")");
    database = address.database;
    try {
      Session& session = deployment_->main_session();
      about.version = session.facts().full_version();
      is_redis_or_valkey = session.facts().is_redis_or_valkey();
      sparse_limit = sparse_limit_of(session.config_reader());
    } catch (const NodeLost&) {
      about.version.clear();  // reading it will leave a gap
    }
    about.advisories = hinted_advisories(about.version);
  }

  void read(const ValueVisitor& visitor, Reading& reading, Progress& progress) override {
    const std::size_t first = reading.holders.size();
    deployment_->read(visitor, reading, progress);
    const auto versions = versions_of(std::span(reading.holders).subspan(first));
    if (!versions.empty()) {
      about.version = joined(versions, ", ");
      about.advisories = hints_for(versions);
    }
  }

  Deployment* live() override { return deployment_.get(); }

 private:
  static std::vector<Advisory> hints_for(const std::vector<std::string>& versions) {
    std::vector<Advisory> all = hinted_advisories(versions[0]);
    for (const std::string& version : std::span(versions).subspan(1)) {
      const std::vector<Advisory> more = hinted_advisories(version);
      for (std::size_t i = 0; i < all.size(); ++i) {
        all[i].evidence += all[i].evidence == more.at(i).evidence ? "" : "; " + more[i].evidence;
      }
    }
    return all;
  }

  std::unique_ptr<Deployment> deployment_;
};

class BackupSource final : public Source {
 public:
  /// `given` is what the user named. If that is part of an append-only file, `path` is its
  /// manifest.
  BackupSource(std::string given, std::string path, SourceOptions options,
               std::shared_ptr<Loader> loader)
      : given_(std::move(given)),
        path_(std::move(path)),
        options_(std::move(options)),
        loader_(std::move(loader)) {
    about.name = path_ == "-" ? "standard input" : path_;
  }

  void read(const ValueVisitor& visitor, Reading& reading, Progress& progress) override {
    if (given_ != path_) {
      reading.notes.push_back(
          fmt::format("{} is one part of a multi-part append-only file, so hllcheck read all the "
                      "parts that {} lists.",
                      given_, path_));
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
    const KeySelection selection{options_.match, options_.rate, database};
    const ReadContext scan{selection, visitor, reading, progress};
    const auto handle = [&](const Backup& backup) {
      const auto fall_back = [&] { return read_with_usual_server(backup, options_, scan); };
      try {
        loader_ ? loader_->read(backup, scan)
                : read_backup(backup, selection, visitor, reading, fall_back);
      } catch (const Untestable& error) {
        reading.gaps.push_back({"The keys in " + backup.name, error.what()});
      }
    };
    const std::size_t first = reading.holders.size();
    reading.pattern = options_.match;
    find_backups(path_, handle, reading, observe);
    about.version = joined(versions_of(std::span(reading.holders).subspan(first)), ", ");
    about.sha256 = is_one_file && done == size ? to_hex(digest.take()) : "";
  }

 private:
  std::string given_;
  std::string path_;
  SourceOptions options_;
  std::shared_ptr<Loader> loader_;
};

// Removes a trailing ?db=N and returns N, unless a file really has that name.
std::optional<std::uint32_t> take_database_suffix(std::string& name) {
  constexpr std::string_view kMark = "?db=";
  const std::size_t at = name.rfind(kMark);
  std::error_code ignored;
  if (at == std::string::npos || fs::exists(name, ignored)) {
    return std::nullopt;
  }
  const auto database = parse_decimal<std::uint32_t>(name.substr(at + kMark.size()));
  name.resize(database ? at : name.size());
  return database;
}

bool has_all_keys_of(Source& one, Source& other) {
  return (!one.database || one.database == other.database) && one.live()->is_same_as(*other.live());
}

}  // namespace

void SourceList::open_backup(std::string name) {
  const std::optional<std::uint32_t> database = take_database_suffix(name);
  if (name != "-" && access(name.c_str(), R_OK) != 0) {
    const std::string reason = system_reason();
    throw InputError(
        fmt::format("cannot read {}: {}. Give the path of a backup file or of a folder of backups, "
                    "or a server address such as redis://HOST:PORT",
                    without_password(name), reason));
  }
  const std::string path = name == "-" ? name : manifests_.listing(name).value_or(name).string();
  std::error_code error;
  if (const fs::path real = fs::canonical(path, error);
      !error && !backups_.emplace(real, database).second) {
    return;
  }
  note_input(path);
  if (is_manifest_name(path)) {
    std::ranges::for_each(read_manifest(path, path).parts, note_input);
  }
  if (!options_.loader.empty() && !loader_) {
    loader_ = std::make_shared<Loader>(options_, progress_);
  }
  sources.push_back(std::make_unique<BackupSource>(name, path, options_, loader_));
  sources.back()->database = database;
}

void SourceList::open(const std::string& name) {
  if (!is_address(name)) {
    open_backup(name);
    return;
  }
  const Address address = parse_address(name, options_.access);
  const Duration timeout = options_.timeout;
  Sessions sessions([timeout](const Address& node) { return open_session(node, timeout); },
                    timeout);
  for (auto& deployment :
       open_deployments(std::move(sessions), address, {options_.match, options_.rate})) {
    sources.push_back(std::make_unique<ServerSource>(address, std::move(deployment)));
  }
}

void SourceList::open_one(const std::string& name) {
  const std::size_t first = sources.size();
  open(name);
  if (sources.size() > first + 1) {
    throw InputError(fmt::format(
        "the Sentinel monitors {} primaries, including {} and {}. Add ?primary=NAME to the address "
        "to choose one primary",
        sources.size() - first, sources[first]->about.name, sources[first + 1]->about.name));
  }
}

void drop_repeats(std::vector<DataSource>& sources, Reading& reading) {
  std::vector<DataSource*> servers;
  for (DataSource& source : sources) {
    if (source->live() != nullptr) {
      servers.push_back(&source);
    }
  }
  std::for_each(servers.rbegin(), servers.rend(), [&](DataSource* repeat) {
    const auto other = std::ranges::find_if(servers, [&](DataSource* one) {
      return one != repeat && *one && has_all_keys_of(**one, **repeat);
    });
    if (other != servers.end()) {
      reading.notes.push_back(
          fmt::format("The keys of {} are also the keys of {}, so they were read only once.",
                      (*repeat)->about.name, (**other)->about.name));
      repeat->reset();
    }
  });
  std::erase(sources, nullptr);
}

DataSource open_source(const SourceOptions& options, Progress& progress) {
  check_source_names(std::span(&options.name, 1), options);
  SourceList list(options, progress);
  list.open_one(options.name);
  DataSource source = std::move(list.sources.front());
  std::error_code ignored;
  if (options.loader.empty() && options.name != "-" && fs::is_regular_file(options.name, ignored)) {
    Reading unused;
    source->read({[](const StoredValue&) {}}, unused, progress);
  }
  return source;
}

void check_source_names(std::span<const std::string> names, const SourceOptions& options) {
  if (!options.loader.empty() && std::ranges::all_of(names, is_address)) {
    throw InputError(
        "--with applies only to backup files, but you gave only server addresses to read. Remove "
        "--with");
  }
  if (std::ranges::count(names, "-") > 1) {
    throw InputError("standard input (-) is named more than once, but it can be read only once");
  }
}

}  // namespace hllcheck::conformance
