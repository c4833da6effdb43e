#include "harness/target/open_target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/system/secrets.hpp"
#include "harness/target/conda.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::string_view kForms =
    "A target must be redis@VERSION, valkey@VERSION, kvrocks@VERSION, fakeredis@VERSION, the path "
    "of a server binary, cmd:TEMPLATE, source:DIR, library:FILES, adapter:COMMAND, or a redis://, "
    "rediss:// or unix:// address";

struct Product {
  std::string_view prefix;
  const char* package;
  const char* program;
  Recipe (*recipe)(const fs::path& program);
};
constexpr auto kProducts = std::to_array<Product>({
    {"redis@", "redis-server", "redis-server", redis_recipe},
    {"valkey@", "valkey-server", "valkey-server", redis_recipe},
    {"kvrocks@", "kvrocks", "kvrocks", kvrocks_recipe},
    {"fakeredis@", "fakeredis", "python", fakeredis_recipe},
});

Recipe product_recipe(const Product& product, const std::string& name, Progress& progress) {
  const std::string version = name.substr(product.prefix.size());
  if ((version != "latest" && version.find_first_of("0123456789") != 0) ||
      version.find_first_not_of("0123456789.abcdefghijklmnopqrstuvwxyz") != std::string::npos) {
    throw InputError(
        fmt::format("{} has no valid version after the @. Write the target like redis@7.2.8, "
                    "redis@7.2 or redis@latest",
                    name));
  }
  return product.recipe(install_package(product.package, version, progress) / "bin" /
                        product.program);
}

Recipe path_recipe(const std::string& name) {
  std::error_code ignored;
  const bool is_here = fs::exists(name, ignored);
  std::optional<fs::path> program = find_program(is_here ? fs::absolute(name).string() : name);
  if (!program && is_here) {
    program = find_program(name);
  }
  if (program) {
    return redis_recipe(*program);
  }
  if (is_here) {
    throw InputError(fmt::format("{} is {}. {}", name,
                                 fs::is_directory(name, ignored) ? "a folder" : "not executable",
                                 kForms));
  }
  // It may be a mistyped address, with a password, or a template without its cmd:.
  throw InputError(fmt::format(
      name.find("://") == std::string::npos ? fmt::runtime("cannot find the program {}. {}")
                                            : fmt::runtime("{} is not a supported address. {}"),
      name.find(' ') == std::string::npos ? without_password(name) : masked_command(name), kForms));
}

const Product* product_in(const std::string& name) {
  const auto* found = std::ranges::find_if(
      kProducts, [&](const Product& one) { return name.starts_with(one.prefix); });
  return found == kProducts.end() ? nullptr : found;
}

}  // namespace

std::vector<std::string> with_ranges_expanded(std::span<const std::string> written) {
  std::vector<std::string> names;
  for (const std::string& name : written) {
    const Product* product = product_in(name);
    if (product == nullptr || name.find("..", product->prefix.size() + 1) == std::string::npos) {
      names.push_back(name);
      continue;
    }
    for (const std::string& version :
         versions_in_range(product->package, name.substr(product->prefix.size()))) {
      names.push_back(std::string(product->prefix) + version);
    }
  }
  return names;
}

std::vector<std::unique_ptr<Target>> open_targets(std::span<const std::string> written,
                                                  Progress& progress, const Access& access) {
  const std::vector<std::string> names = with_ranges_expanded(written);
  // Every name is understood before anything is started.
  std::vector<std::function<std::unique_ptr<Target>()>> openers;
  const std::vector<std::string> shown = shown_names(names);
  for (std::size_t at = 0; at < names.size(); ++at) {
    const std::string& name = names[at];
    if (is_address(name)) {
      openers.emplace_back([&access, address = parse_address(name, access)] {
        return make_external_target(address, access.unsafe);
      });
    } else if (is_compiled_target(name)) {
      openers.emplace_back([&name, &progress] { return make_compiled_target(name, progress); });
    } else if (name.starts_with(kAdapterPrefix)) {
      openers.emplace_back([&name] { return make_adapter_target(name); });
    } else if (const Product* product = product_in(name)) {
      openers.emplace_back([&name, recipe = product_recipe(*product, name, progress)] {
        return make_managed_target(name, recipe);
      });
    } else {
      const Recipe recipe =
          name.starts_with("cmd:") ? template_recipe(name.substr(4)) : path_recipe(name);
      openers.emplace_back([&safe_name = shown[at], &access, recipe] {
        return make_managed_target(safe_name, made_harmless(recipe, safe_name, access));
      });
    }
  }
  return mapped(openers, [](const auto& open) { return open(); });
}

}  // namespace hllcheck::harness
