// What the MPI module exports. The host loads it only under a launcher, so a plain run pays nothing for it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace qflip {

struct Place {
  int rank = 0;
  int ranks = 1;
  int local_rank = 0;  // these two count the ranks of this machine
  int local_ranks = 1;
  int machine = 0;  // the first rank on it
};

inline constexpr int any_rank = -1;

struct Message {
  int sender;
  std::string bytes;
};

// Any thread may call these. Destroying it waits for all the ranks.
class Network {
 public:
  virtual ~Network() = default;
  [[nodiscard]] virtual Place place() const = 0;
  virtual void send(int receiver, int tag, std::string_view bytes) = 0;
  virtual std::optional<Message> poll(int sender, int tag) = 0;
  virtual void abort(int status) = 0;
};

}  // namespace qflip

extern "C" [[gnu::visibility("default")]] qflip::Network* qflip_open_network();
