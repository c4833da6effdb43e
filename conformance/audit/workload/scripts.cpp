#include <algorithm>

#include "conformance/audit/workload/calls.hpp"
#include "harness/base/text.hpp"
#include "harness/case/commands.hpp"
#include "harness/system/digest.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck::conformance {
namespace {

// An application may make up a new script for each call. Later ones still run, by their EVAL.
constexpr std::size_t kMostBytesOfEvals = 2 << 20;

bool names_pf_command(std::string_view body) {
  for (std::size_t at = 0; (at = body.find_first_of("pP", at)) != std::string_view::npos; ++at) {
    for (const std::string_view name : {"PFADD", "PFCOUNT", "PFMERGE"}) {
      if (hll::same_word(body.substr(at, name.size()), name)) {
        return true;
      }
    }
  }
  return false;
}

std::string slug_of(std::string_view words) {
  std::string slug = lower_case(words.substr(0, 40));
  std::replace_if(
      slug.begin(), slug.end(), [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); },
      '-');
  return slug;
}

// A script's brackets and commas, and the names of the commands that it calls. These are the same
// for scripts that differ only in what was pasted into them.
std::string outline_of(std::string_view body) {
  std::string outline;
  for (std::size_t at = 0; (at = body.find_first_of("(),", at)) != std::string_view::npos; ++at) {
    const bool is_call = body[at] == '(' && body.substr(0, at).ends_with("call");
    outline += body.substr(at, is_call ? body.find_first_of(",)", at) - at : 1);
  }
  return outline;
}

}  // namespace

void Scripts::add(Script script) {
  script.names_pf_command = names_pf_command(script.body);
  const std::string first_line = script.body.substr(0, script.body.find_first_of("\r\n"));
  if (first_line.starts_with("#!") && first_line.find("name=") != std::string::npos) {
    libraries_[first_line] = std::move(script);
    return;
  }
  const auto [known, is_new] = scripts_.try_emplace(sha1(script.body), script);
  bytes_of_evals_ += is_new && !script.is_code ? script.body.size() + 200 : 0;
  known->second.is_code = known->second.is_code || script.is_code;
  known->second.file = script.file.empty() ? known->second.file : script.file;
}

// The digest is of the bytes that the application sent, and an editor or a shell may have changed
// the ends of lines since.
void Scripts::add_file(const std::string& name, const std::string& bytes) {
  const std::string text = decoded_text(bytes);
  const auto lines = mapped(lines_of(text), [](std::string_view one) { return std::string(one); });
  const auto without_blanks = mapped(lines, [](const std::string& one) {
    return one.substr(0, one.find_last_not_of(kBlanks) + 1);
  });
  for (const auto* variant : {&lines, &without_blanks}) {
    for (const std::string line_end : {"\n", "\r\n"}) {
      std::string body = joined(*variant, line_end);
      body.erase(body.find_last_not_of("\r\n") + 1);
      for (const std::string& form : {std::string(trimmed(body)), body + line_end, body}) {
        add({form, name, true});
      }
    }
  }
  add({text, name, true});
}

void Scripts::learn_from(const hll::Command& command) {
  const bool loads = (command[0] == "SCRIPT" || command[0] == "FUNCTION") && command.size() > 2 &&
                     hll::same_word(command[1], "LOAD");
  if (loads) {
    add({command.back(), "", true});
  } else if ((command[0] == "EVAL" || command[0] == "EVAL_RO") && command.size() > 2 &&
             bytes_of_evals_ < kMostBytesOfEvals) {
    add({command[1]});
  }
}

const std::string* Scripts::body_of(const hll::Command& call) const {
  if (call[0].starts_with("EVALSHA")) {
    const auto found = scripts_.find(lower_case(call[1]));
    return found == scripts_.end() ? nullptr : &found->second.body;
  }
  if (call[0].starts_with("EVAL")) {
    return &call[1];
  }
  for (const auto& [first_line, library] : libraries_) {
    for (const char mark : {'\'', '"'}) {
      if (library.body.find(mark + call[1] + mark) != std::string::npos) {
        return &library.body;
      }
    }
  }
  return nullptr;
}

bool Scripts::may_use_hyperloglogs(const hll::Command& call) const {
  if (call[0].starts_with("EVALSHA")) {
    const auto found = scripts_.find(lower_case(call[1]));
    return found != scripts_.end() && found->second.names_pf_command;
  }
  const std::string* body = body_of(call);
  return body != nullptr && names_pf_command(*body);
}

Shape Scripts::shape_of(const hll::Command& command) const {
  const auto named = [&](const std::string& slug, std::string title) {
    return Shape{slug, std::move(title), slug, is_script_call(command)};
  };
  if (!is_script_call(command)) {
    return named(slug_of(label_of(command)), label_of(command));
  }
  if (command[0].starts_with("FCALL")) {
    return named("function-" + slug_of(command[1]), "the function " + abridged(command[1], 40));
  }
  const bool has_body = !command[0].starts_with("EVALSHA");
  // A client may have sent a body where the digest belongs.
  const bool is_digest = !has_body && command[1].size() == 40 && from_hex(command[1]);
  const std::string digest = is_digest ? lower_case(command[1]) : sha1(command[1]);
  const auto found = scripts_.find(digest);
  const std::string file = found == scripts_.end() ? "" : found->second.file;
  Shape shape = named("script-" + slug_of(digest.substr(0, 12)),
                      "the script " + digest + (file.empty() ? "" : " (" + file + ")"));
  if (has_body && (found == scripts_.end() || !found->second.is_code)) {
    shape.family = sha1(outline_of(command[1]));
  }
  return shape;
}

std::vector<hll::Command> Scripts::loading() const {
  std::vector<hll::Command> commands;
  for (const auto& [digest, script] : scripts_) {
    commands.push_back({"SCRIPT", "LOAD", script.body});
  }
  for (const auto& [first_line, library] : libraries_) {
    commands.push_back({"FUNCTION", "LOAD", "REPLACE", library.body});
  }
  return commands;
}

}  // namespace hllcheck::conformance
