// MPI's default error handler ends the job on any failure, so no call here returns one.
#include "mpi/network.hpp"

#include <mpi.h>

#include <mutex>
#include <stdexcept>

namespace qflip {
namespace {

// Counts are ints, so a message goes in parts. One that is full has another after it.
constexpr int full_part = 1 << 30;

class MpiNetwork final : public Network {
 public:
  MpiNetwork() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED) throw std::runtime_error("this MPI cannot be called from several threads");
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_rank(MPI_COMM_WORLD, &place_.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &place_.ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &place_.local_rank);
    MPI_Comm_size(machine, &place_.local_ranks);
    MPI_Allreduce(&place_.rank, &place_.machine, 1, MPI_INT, MPI_MIN, machine);
    MPI_Comm_free(&machine);
  }

  ~MpiNetwork() override { MPI_Finalize(); }

  [[nodiscard]] Place place() const override { return place_; }

  void send(int receiver, int tag, std::string_view bytes) override {
    const std::scoped_lock lock(mutex_);
    for (int size = full_part; size == full_part; bytes.remove_prefix(size)) {
      size = static_cast<int>(std::min<std::size_t>(bytes.size(), full_part));
      MPI_Send(bytes.data(), size, MPI_BYTE, receiver, tag, MPI_COMM_WORLD);
    }
  }

  std::optional<Message> poll(int sender, int tag) override {
    const std::scoped_lock lock(mutex_);
    int found = 0;
    MPI_Status status;
    // A probe may only start the progress that lets the next one find the message.
    for (int tries = 0; tries < 2 && found == 0; ++tries)
      MPI_Iprobe(sender == any_rank ? MPI_ANY_SOURCE : sender, tag, MPI_COMM_WORLD, &found, &status);
    if (found == 0) return std::nullopt;
    Message message{status.MPI_SOURCE, {}};
    for (int size = full_part; size == full_part;) {
      MPI_Probe(message.sender, tag, MPI_COMM_WORLD, &status);
      MPI_Get_count(&status, MPI_BYTE, &size);
      const std::size_t held = message.bytes.size();
      message.bytes.resize(held + size);
      MPI_Recv(message.bytes.data() + held, size, MPI_BYTE, message.sender, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return message;
  }

  // It takes no lock, since another thread may be stuck in a send.
  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  Place place_;
  std::mutex mutex_;
};

}  // namespace
}  // namespace qflip

qflip::Network* qflip_open_network() { return new qflip::MpiNetwork(); }
