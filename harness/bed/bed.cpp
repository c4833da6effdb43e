#include "harness/bed/bed.hpp"

namespace hllcheck {

Client& Bed::start(const HostSource& target, const std::string& role, const HostOptions& options) {
  return clients_.emplace_back(*this, target, *hosts_.emplace_back(target.host(options)), role);
}

Client& Bed::join(const Client& first, const std::string& role) {
  return clients_.emplace_back(*this, first.target(), first.host(), role);
}

void Bed::turn_to(Client& client) {
  if (send_held_back) {
    std::exchange(send_held_back, nullptr)();
  }
  if (current_ != &client && current_ != nullptr && !current_->wire_.empty()) {
    current_->flush();
  }
  current_ = &client;
}

void Bed::flush() {
  if (current_ != nullptr) {
    turn_to(*current_);
  }
  if (current_ != nullptr) {
    current_->flush();
  }
}

void Bed::forget_replies() {
  for (Client& client : clients_) {
    client.forget_replies();
  }
}

bool Bed::eventually(const std::function<bool()>& condition) const {
  const Clock::time_point start = Clock::now();
  while (!condition()) {
    const auto waited = std::chrono::duration_cast<Duration>(Clock::now() - start);
    if (waited > std::max(2 * timeout, Duration(10000))) {
      return false;
    }
    pause_for(std::clamp(waited / 4, Duration(1), Duration(40)));
  }
  return true;
}

void Bed::wait_until(const char* otherwise, const std::function<bool()>& condition) const {
  if (!eventually(condition)) {
    throw CheckError(otherwise);
  }
}

void Bed::record(std::string line) {
  constexpr std::size_t kMostLines = 12;
  lines_.push_back(std::move(line));
  if (lines_.size() > kMostLines) {
    lines_.erase(lines_.begin(), lines_.begin() + 2);
    lines_.front() = "...";
  }
}

std::string Bed::dialogue() const {
  std::string text;
  for (const std::string& line : lines_) {
    text += line + "\n";
  }
  return text;
}

void Bed::blame_any_death() {
  for (const Client& client : clients_) {
    if (const std::optional<Failure> death = client.host().death()) {
      Mismatch mismatch(*death, &client.target());
      mismatch.evidence.dialogue = dialogue();
      mismatch.failure->detail += hosts_.size() > 1 ? " (the " + client.role_ + ")" : "";
      throw Mismatch(mismatch);
    }
  }
}

void Bed::play(const std::function<void()>& work) {
  const auto rule_out_other_causes = [&] {
    blame_any_death();
    for (const std::unique_ptr<Host>& host : hosts_) {
      host->rule_out_the_machine();
    }
  };
  try {
    work();
  } catch (Mismatch& mismatch) {
    mismatch.evidence.dialogue = dialogue();
    if (mismatch.signature.kind != Kind::crash) {
      rule_out_other_causes();
    }
    throw;
  } catch (const std::runtime_error&) {
    rule_out_other_causes();
    throw;
  }
}

void Bed::run(Duration timeout, const std::function<void(Bed&)>& play) {
  Bed bed(timeout);
  try {
    bed.play([&] { play(bed); });
  } catch (const Mismatch& mismatch) {
    if (mismatch.may_be_the_link) {
      throw LinkLost("it " + mismatch.actual + ", for which the network may be to blame");
    }
    throw;
  }
  bed.blame_any_death();
}

}  // namespace hllcheck
