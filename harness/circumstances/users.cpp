// Who the client is.
#include "harness/circumstances/record.hpp"

namespace hllcheck::harness {
namespace {

void require_password(Stage& stage) {
  stage.password = "hllcheck";
  stage.admin->need({"CONFIG", "SET", "requirepass", stage.password});
  stage.admin->need({"AUTH", stage.password});
  stage.tell_clients({"AUTH", stage.password});
}

void log_in_as_a_user(Stage& stage) {
  stage.admin->need(
      {"ACL", "SETUSER", "hllcheck", "on", ">hllcheck", "~*acl:*", "+@all", "-flushall"});
  stage.admin->ask({"ACL", "SETUSER", "hllcheck", "allchannels"});
  stage.tell_own_clients({"AUTH", "hllcheck", "hllcheck"});
  stage.key_prefix += "acl:";
}

}  // namespace

CircumstanceRecords user_circumstances() {
  return {
      {.facts = {.name = "password",
                 .phrase = "after AUTH with requirepass",
                 .setting = "requirepass"},
       .set_up = require_password,
       .witness =
           [](Stage& stage) {
             return stage.fixture.join(*stage.admin, "stranger")
                        .ask({"EXISTS", "k"})
                        .error_code() == "NOAUTH";
           }},
      {.facts = {.name = "acl-user", .phrase = "as an ACL user with key patterns"},
       .set_up = log_in_as_a_user,
       .witness =
           [](Stage& stage) {
             return stage.client->need({"ACL", "WHOAMI"}).text == "hllcheck";
           }},
  };
}

}  // namespace hllcheck::harness
