// The man page and the shell completion, written from the parser so that they cannot go stale.
#pragma once

#include <CLI/CLI.hpp>

#include <sstream>

#include "harness/base/text.hpp"

namespace hllcheck::cli {

inline std::string roff_text(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    escaped += c == '-' ? "\\-" : (c == '\\' ? "\\e" : std::string(1, c));
  }
  return escaped + "\n";
}

inline std::string manual_page(const CLI::App& app) {
  // Several commands have the same notes on targets, sources and statuses. Each is printed once.
  std::vector<std::string> printed;
  const auto notes_of = [&](const CLI::App& command) {
    std::string notes;
    const std::string footer = command.get_footer();
    for (std::string_view rest = footer; !rest.empty(); rest = text_after(rest, "\n\n")) {
      const std::string paragraph(text_before(rest, "\n\n"));
      if (!contains(printed, paragraph)) {
        printed.push_back(paragraph);
        notes += ".PP\n.nf\n" + joined(mapped(lines_of(paragraph), roff_text), "") + ".fi\n";
      }
    }
    return notes;
  };
  std::string page =
      ".TH HLLCHECK 1 \"\" \"hllcheck " HLLCHECK_VERSION
      "\"\n.SH NAME\nhllcheck \\- a fuzzing and conformance suite for Redis HyperLogLog\n"
      ".SH SYNOPSIS\n.B hllcheck\n.I COMMAND\n[\\fIOPTION\\fR...] [\\fIARGUMENT\\fR...]\n"
      ".SH DESCRIPTION\n" +
      roff_text(app.get_description());
  page += notes_of(app) + ".SH COMMANDS\n";
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    page += ".SS " + command->get_name() + "\n" + roff_text(command->get_description());
    page += notes_of(*command);
    for (const CLI::Option* option : command->get_options()) {
      const std::string usual = option->get_default_str();
      page +=
          ".TP\n.B " +
          roff_text(option->get_name(true, true) + " " +
                    (option->get_expected_max() > 0 ? option->get_type_name() : "")) +
          roff_text(option->get_description() + (usual.empty() ? "" : " (default: " + usual + ")"));
    }
  }
  return page +
         ".SH ENVIRONMENT\n.TP\n.B HLLCHECK_CACHE\nThe folder for installed servers and builds. "
         "The default is ~/.cache/hllcheck.\n"
         ".TP\n.B HLLCHECK_PASSWORD\nThe password of a running server.\n.TP\n.B NO_COLOR\nIf it is "
         "set, the output has no colour.\n";
}

inline std::string bash_completion(const CLI::App& app) {
  std::string commands;
  std::string cases;
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    commands += command->get_name() + " ";
    cases += "    " + command->get_name() + ") words='";
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& flag : option->get_lnames()) {
        cases += "--" + flag + " ";
      }
    }
    cases += "' ;;\n";
  }
  return "# Completion of hllcheck for bash, and for zsh after bashcompinit.\n_hllcheck() {\n  "
         "local word=${COMP_WORDS[COMP_CWORD]} words='" +
         commands +
         "--help --version'\n  ((COMP_CWORD == 1)) || [[ $word == -* ]] || return 0\n  "
         "((COMP_CWORD == 1)) || case ${COMP_WORDS[1]} in\n" +
         cases +
         "  esac\n  # shellcheck disable=SC2207 # no word has a space\n  COMPREPLY=($(compgen -W "
         "\"$words\" -- \"$word\"))\n}\ncomplete -o default -F _hllcheck hllcheck\n";
}

}  // namespace hllcheck::cli
