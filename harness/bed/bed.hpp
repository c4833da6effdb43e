// The live servers of one check, and their clients. They end with it.
#pragma once

#include <deque>
#include <functional>

#include "harness/bed/client.hpp"

namespace hllcheck {

class Bed {
 public:
  /// Plays a check on a new bed. Whatever `play` made of it, a server that died is the Mismatch
  /// that is thrown, and trouble with the machine or the network is CheckError.
  static void run(Duration timeout, const std::function<void(Bed&)>& play);

  explicit Bed(Duration patience) : timeout(patience) {}
  Bed(const Bed&) = delete;
  Bed& operator=(const Bed&) = delete;
  ~Bed() = default;

  /// Does more on this bed, by the rule of run().
  void play(const std::function<void()>& work);

  /// A client of a new server. Throws Untestable, or CheckError if the server does not start.
  Client& start(const HostSource& target, const std::string& role, const HostOptions& options = {});
  /// Another client of the same server.
  Client& join(const Client& first, const std::string& role);

  /// Waits for every reply to what is queued.
  void flush();
  void forget_replies();
  /// For commands that are kept back to go together: this is called once, before any other goes.
  std::function<void()> send_held_back;

  /// Whether the condition came to hold within twice the timeout, or ten seconds if that is more.
  [[nodiscard]] bool eventually(const std::function<bool()>& condition) const;
  /// The same for a step that only prepares a check: it throws CheckError with these words.
  void wait_until(const char* otherwise, const std::function<bool()>& condition) const;

  /// A check on a bed that has had none has tested nothing.
  [[nodiscard]] bool has_had_a_reply() const { return has_had_a_reply_; }

  /// Adds to the dialogue that a Mismatch shows.
  void record(std::string line);

  /// How long a reply may take.
  Duration timeout;

 private:
  friend class Client;
  void turn_to(Client& client);
  [[nodiscard]] std::string dialogue() const;
  void blame_any_death();

  std::vector<std::unique_ptr<Host>> hosts_;
  std::deque<Client> clients_;
  Client* current_ = nullptr;
  bool has_had_a_reply_ = false;
  std::deque<std::string> lines_;
};

}  // namespace hllcheck
