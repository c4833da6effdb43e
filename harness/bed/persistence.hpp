// Saving a server's data, and starting another on it.
#pragma once

#include "harness/bed/bed.hpp"

namespace hllcheck {

// Each throws Untestable if the files cannot be had, and Mismatch if `next` does not start on them.

/// Saves an RDB file, and gives a client of a new server that has loaded it.
Client& reload_from_rdb(Bed& bed, Client& first, const HostSource& next);

/// The options of a server that keeps an append-only file.
HostOptions with_append_only_file();

/// For a server that was started with those options. It is stopped, and a new one takes its files.
Client& reload_from_aof(Bed& bed, Client& first, const HostSource& next);

}  // namespace hllcheck
