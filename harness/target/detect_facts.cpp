#include "harness/target/detect_facts.hpp"

#include "harness/fixture/fixture.hpp"
#include "hll/hll.hpp"

namespace hllcheck::harness {
namespace {

// A network may drop a connection now and then. If every try is dropped, the server is the cause.
constexpr int kTriesOnANetwork = 3;

struct ProbeResult {
  hll::Reply reply;
  std::optional<Failure> failure;
  /// The connection was closed or broken, and the server neither crashed nor hung.
  bool is_cut_off = false;
};

class ServerProber {
 public:
  ServerProber(const HostSource& target, TargetFacts& facts, std::vector<SetUpRun>& runs)
      : target_(target), facts_(facts), runs_(runs) {}

  /// The reply, or nothing if the server crashed or hung. If it closes the connection at a command
  /// that is not essential, that counts as an error reply. Keys get their prefix.
  std::optional<hll::Reply> ask(const hll::Command& command) {
    ProbeResult response;
    for (int tries = is_shared() ? kTriesOnANetwork : 1; tries > 0; --tries) {
      try {
        response = try_to(command);
      } catch (const Untestable&) {
        if (const std::optional<Feature> feature = feature_needed(command)) {
          facts_.untried.add(*feature);
        }
        return hll::Reply::error("ERR not allowed by the safety rule");
      }
      tries = response.failure ? tries : 0;
    }
    const bool hangs_up = response.failure && response.failure->type == Failure::Type::disconnect;
    if (hangs_up && !is_essential(command)) {
      facts_.hangs_up_instead_of_errors = true;
      return hll::Reply::error("ERR unknown command");
    }
    if (!is_shared() && (response.failure || command == hll::Command{"PFADD", "k", "a"})) {
      Transcript transcript{std::vector(response.failure ? 0 : 1, response.reply),
                            response.failure};
      if (transcript.failure) {
        transcript.failure->exchange = 0;
      }
      runs_.push_back({{{Step(command.begin(), command.end())}}, false, std::move(transcript)});
    }
    if (response.reply.is_error()) {
      client_->hang_up();  // it may have done so itself
    }
    return response.failure ? std::nullopt : std::optional(std::move(response.reply));
  }

  [[nodiscard]] bool is_shared() const { return target_.is_shared(); }

  bool lacks(const hll::Command& command) {
    return disowns_command(ask(command).value_or(hll::Reply{}));
  }

  bool hangs_up_after_errors() {
    for (int tries = is_shared() ? kTriesOnANetwork : 1; tries > 0; --tries) {
      const ProbeResult error = try_to({"GET"});
      if (error.failure) {
        ask({"GET"});
      }
      if (!error.reply.is_error() || !try_to({"DEL", "k"}).is_cut_off) {
        return false;
      }
    }
    return true;
  }

 private:
  ProbeResult try_to(const hll::Command& command) {
    if (!fixture_) {
      client_ = &fixture_.emplace(kQuestionTimeout).start(target_, "client");
    }
    try {
      return {client_->ask(keys_of(command) ? with_key_prefix(command, client_->host().key_prefix())
                                            : command)};
    } catch (const Mismatch& mismatch) {
      fixture_.reset();
      const Kind kind = mismatch.signature.kind;
      return {{}, mismatch.failure, kind != Kind::crash && kind != Kind::hang};
    }
  }

  const HostSource& target_;
  TargetFacts& facts_;
  std::vector<SetUpRun>& runs_;
  std::optional<Fixture> fixture_;
  Client* client_ = nullptr;
};

// A feature is absent only if the server says so. A command that crashes it will be a finding.
void ask_about_bytes(TargetFacts& facts, ServerProber& server, bool is_a_string) {
  const std::optional<hll::Reply> added = server.ask({"PFADD", "k", "a"});
  // To a server that keeps them as a type of their own, GET is a command of the wrong type.
  const std::optional<hll::Reply> stored =
      !server.is_shared() || is_a_string ? server.ask({"GET", "k"}) : hll::Reply{};
  bool loads = !added || !stored || stored->text.starts_with(hll::kMagic);
  if (loads) {
    facts.features.add(Feature::dump);
    facts.features.add(Feature::identical);
  } else if (!server.is_shared()) {  // to any other server, this may be a key of the wrong type
    hll::Value value;
    value.add("a");
    server.ask({"SET", "c", hll::serialize(value)});
    loads = server.ask({"PFCOUNT", "c"}) == hll::Reply::integer(1);
  }
  if (loads) {
    facts.features.add(Feature::load);
  }
}

// Neighbours of different ranks make a sparse value longer by one byte each. So the limit is the
// length of the longest that stays sparse.
std::optional<std::uint64_t> sparse_limit_by_experiment(ServerProber& server) {
  const std::uint64_t shortest = hll::serialize({}).size();
  const auto stays_sparse = [&](std::uint64_t length) {
    hll::Command adding{"PFADD", "l"};
    for (std::size_t index = 0; index < length - shortest; ++index) {
      adding.push_back(hll::element_for({index, static_cast<std::uint8_t>(1 + index % 2)}));
    }
    server.ask({"DEL", "l"});
    server.ask(adding);
    const std::string value = server.ask({"GET", "l"}).value_or(hll::Reply{}).text;
    if (!value.starts_with(hll::kMagic)) {
      throw Untestable("GET does not return a HyperLogLog");
    }
    return hll::classify(value) != hll::InputClass::dense;
  };
  try {
    const bool reaches_the_usual = stays_sparse(hll::kDefaultSparseLimit);
    // If even an empty value is dense, that is a bug in the server, not a limit.
    if (reaches_the_usual ? !stays_sparse(hll::kDefaultSparseLimit + 1) : !stays_sparse(shortest)) {
      return std::nullopt;
    }
    std::uint64_t sparse = reaches_the_usual ? hll::kDefaultSparseLimit : shortest;
    // Setting the last 64 registers would not make the value longer.
    const std::uint64_t longest = shortest + hll::kRegisterCount - 65;
    for (std::uint64_t dense = reaches_the_usual ? longest + 1 : hll::kDefaultSparseLimit;
         sparse + 1 < dense;) {
      const std::uint64_t middle = (sparse + dense) / 2;
      (stays_sparse(middle) ? sparse : dense) = middle;
    }
    return sparse == longest ? 2 * longest : sparse;
  } catch (const Untestable&) {
    return std::nullopt;
  }
}

}  // namespace

void detect_facts(const HostSource& target, TargetFacts& facts, std::vector<SetUpRun>& runs) {
  ServerProber server(target, facts, runs);
  facts.features = {Feature::changed, Feature::keyspace};
  facts.hangs_up_after_errors = server.hangs_up_after_errors();
  facts.echoes = !server.ask({"ECHO", "x"}).value_or(hll::Reply{}).is_error();
  facts.version = version_in(server.ask({"INFO", "server"}).value_or(hll::Reply{}).text);
  std::optional<std::uint64_t> limit =
      sparse_limit_of([&](const hll::Command& command) { return server.ask(command); });
  if (limit && server.ask(expand(set_sparse_limit(*limit))) == hll::Reply::ok()) {
    facts.features.add(Feature::sparse_limit);
  }
  if (!server.lacks({"PFDEBUG", "ENCODING", "k"})) {
    facts.features.add(Feature::pfdebug);
  }
  if (!server.lacks({"COPY", "k", "c"})) {
    facts.features.add(Feature::copy);
  }
  server.ask({"PFADD", "t", "a"});
  const bool is_a_string = server.ask({"TYPE", "t"}) == hll::Reply::status("string");
  ask_about_bytes(facts, server, is_a_string);
  if (!limit && is_a_string && facts.features.has(Feature::dump)) {
    limit = sparse_limit_by_experiment(server);
  }
  facts.sparse_limit = limit.value_or(hll::kDefaultSparseLimit);
}

}  // namespace hllcheck::harness
