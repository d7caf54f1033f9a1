// The processes of an MPI job. Rank 0 leads: it hands out the work, and alone touches the run's folder.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "host/runs/archive.hpp"
#include "mpi/network.hpp"

namespace qflip {

// Another rank's failure, as the leader meets it.
struct RankFailed : std::runtime_error {
  int status;

  RankFailed(const std::string& message, int exit_status) : std::runtime_error(message), status(exit_status) {}
};

class Ranks {
 public:
  // Worker w of a rank is answered under tag first_reply + w.
  enum Tag : std::uint8_t { failure, collective, request, first_reply };

  // A process on its own.
  Ranks() = default;

  // Joins the job if a launcher started several processes. Throws an InputError if MPI cannot link them.
  void join();

  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] bool leads() const { return place_.rank == 0; }
  [[nodiscard]] int count() const { return place_.ranks; }

  // This rank's share of the cores that it may use.
  [[nodiscard]] int own_cores() const;

  // Every rank calls this, with the UUID of its GPU or with none. Only the first call counts.
  void announce_device(const std::string& uuid);
  [[nodiscard]] int device_sharers() const { return device_sharers_.value_or(1); }

  void send(int receiver, int tag, std::string_view bytes) const { network_->send(receiver, tag, bytes); }

  // Sleeps between looks, and calls `check`, which may throw. Also throws on a signal, and if a rank has failed.
  Message receive(int sender, int tag, const std::function<void()>& check = [] {}) const;

  // Every rank calls these, in the same order. Only the leader gets what is gathered, by rank.
  void broadcast(Bytes& bytes) const;
  [[nodiscard]] std::vector<Bytes> gather(const Bytes& own) const;

  // The exit status of a rank that a signal has stopped, once the leader has heard of it.
  [[nodiscard]] int stop_status() const { return stop_status_; }

  // Gives the leader a moment to save its work, report the failure and end the job. Returns if it has not.
  void tell_leader(int status, const std::string& message) const;
  void end_job(int status) const;

 private:
  // What each rank of this machine gives, this one included.
  [[nodiscard]] std::vector<Bytes> exchange_on_machine(const Bytes& own) const;

  std::unique_ptr<Network> network_;
  Place place_;
  std::vector<std::vector<int>> local_cores_;  // those allowed to each rank of this machine
  std::optional<int> device_sharers_;
  mutable std::atomic<int> stop_status_ = 0;
};

}  // namespace qflip
