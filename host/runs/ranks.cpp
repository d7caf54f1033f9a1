#include "host/runs/ranks.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "host/errors.hpp"
#include "host/input/text.hpp"
#include "host/interruption.hpp"
#include "host/runs/cores.hpp"
#include "host/runs/modules.hpp"
#include "kernels/cpu/control_groups.hpp"

namespace qflip {
namespace {

using namespace std::chrono_literals;

// `srun -n 4 --pty bash` tells the shell of four tasks, but what is typed there runs alone. The tasks of a further srun
// have no terminal.
bool typed_in_slurm_shell() {
  return std::getenv("SLURM_PTY_PORT") != nullptr && getsid(0) != getpid() && std::ifstream("/dev/tty").is_open();
}

// As Open MPI, MPICH's family and srun announce it.
double launched_processes() {
  if (const char* choice = std::getenv("QFLIP_MPI"); choice != nullptr && lowercase(choice) == "off") return 1;
  if (const char* value = std::getenv("OMPI_COMM_WORLD_SIZE")) return to_number(value).value_or(1);
  if (typed_in_slurm_shell()) return 1;
  for (const char* name : {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(name)) return to_number(value).value_or(1);
  }
  return 1;
}

}  // namespace

void Ranks::join() {
  const double launched = launched_processes();
  if (launched <= 1) return;
  const auto refuse = [&](const std::string& cause) {
    return InputError("started as one of {} processes, but {}; for independent runs, set QFLIP_MPI=off", launched,
                      cause);
  };
  try {
    // MPI's plug-ins look for its symbols.
    network_.reset(
        module_function<decltype(qflip_open_network)>("libqflip_mpi.so", "qflip_open_network", RTLD_GLOBAL)());
  } catch (const std::runtime_error& error) {
    throw refuse(fmt::format("MPI is not available ({})", error.what()));
  }
  place_ = network_->place();
  if (count() == 1) throw refuse("MPI sees no other; use the mpirun of the MPI that built qflip, or srun --mpi=pmix");
  for (const Bytes& bytes : exchange_on_machine(pack(allowed_cores()))) unpack(bytes, local_cores_.emplace_back());
}

int Ranks::own_cores() const {
  return count() == 1 ? usable_cores() : share_of_cores(allowed_cores(), local_cores_, cpu::processor_quota());
}

void Ranks::announce_device(const std::string& uuid) {
  if (device_sharers_) return;
  const auto users = count() == 1 ? 1 : std::ranges::count(exchange_on_machine(uuid), uuid);
  device_sharers_ = static_cast<int>(users);
}

std::vector<Bytes> Ranks::exchange_on_machine(const Bytes& own) const {
  std::vector<Bytes> all = gather(pack(int{place_.machine}, Bytes(own)));
  std::vector<int> machines(all.size());
  std::map<int, std::vector<Bytes>> by_machine;
  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    Bytes theirs;
    unpack(all[rank], machines[rank], theirs);
    by_machine[machines[rank]].push_back(theirs);
  }
  for (int rank = 1; leads() && rank < count(); ++rank) send(rank, collective, pack(by_machine[machines[rank]]));
  if (!leads()) unpack(receive(0, collective).bytes, by_machine[place_.machine]);
  return by_machine[place_.machine];
}

Message Ranks::receive(int sender, int tag, const std::function<void()>& check) const {
  for (auto pause = 10us;; pause = std::min<std::chrono::microseconds>(pause + pause / 4, 1ms)) {
    if (const auto failed = leads() ? network_->poll(any_rank, failure) : std::nullopt) {
      int status = 0;
      std::string text;
      unpack(failed->bytes, status, text);
      if (status <= 128) throw RankFailed(fmt::format("rank {}: {}", failed->sender, text), status);
      stop_status_ = status;
    }
    if (stop_status_ != 0) throw Interrupted();
    throw_if_interrupted();
    check();
    if (auto message = network_->poll(sender, tag)) return std::move(*message);
    std::this_thread::sleep_for(pause);
  }
}

void Ranks::broadcast(Bytes& bytes) const {
  if (!leads()) bytes = receive(0, collective).bytes;
  for (int rank = 1; leads() && rank < count(); ++rank) send(rank, collective, bytes);
}

std::vector<Bytes> Ranks::gather(const Bytes& own) const {
  if (!leads()) send(0, collective, own);
  if (!leads()) return {};
  std::vector<Bytes> all = {own};
  for (int rank = 1; rank < count(); ++rank) all.push_back(receive(rank, collective).bytes);
  return all;
}

void Ranks::tell_leader(int status, const std::string& message) const {
  if (leads()) return;
  // The send gets a thread of its own, since it may wait for a leader that is not listening.
  std::thread([this, bytes = pack(status, std::string(message))] { send(0, failure, bytes); }).detach();
  std::this_thread::sleep_for(status > 128 ? 60s : 5s);
}

void Ranks::end_job(int status) const {
  if (count() == 1) return;
  std::this_thread::sleep_for(100ms);  // for the launcher to pass on the last message
  network_->abort(status);
}

}  // namespace qflip
