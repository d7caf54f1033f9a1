#include "host/runs/workload.hpp"

#include <algorithm>

#include "host/errors.hpp"

namespace qflip {

void Task::mark_done(Chunk chunk) {
  Int64 end = chunk.first + chunk.count;
  if (auto next = done.extract(end)) end = next.mapped();
  const auto after = done.upper_bound(chunk.first);
  const bool continues = after != done.begin() && std::prev(after)->second == chunk.first;
  (continues ? std::prev(after)->second : done[chunk.first]) = end;
}

Int64 Task::units_done() const {
  Int64 count = 0;
  for (const auto& [first, end] : done) count += end - first;
  return count;
}

StoredField Workload::save() {
  Int64 revision = results_revision;
  std::vector<std::map<Int64, Int64>> done;
  for (const Task& task : tasks) done.push_back(task.done);
  StoredField saved;
  Archive archive(saved, Archive::writing);
  transfer_tallies(archive("revision", revision)("done", done));
  return saved;
}

bool Workload::restore(StoredField saved) {
  Int64 revision = 0;
  std::vector<std::map<Int64, Int64>> done;
  Archive archive(saved, Archive::reading);
  archive("revision", revision)("done", done);
  if (revision > results_revision)
    throw InputError("`resume`: the run was saved by a newer qflip, which computes some results differently");
  if (done.size() != tasks.size()) throw InputError("`resume`: the saved tallies do not fit this job");
  for (std::size_t task = 0; task < tasks.size(); ++task) tasks[task].done = done[task];
  transfer_tallies(archive);
  discard_outdated(revision);
  return !std::ranges::equal(tasks, done, {}, &Task::done);
}

double Workload::pending_cost() const {
  double cost = 0;
  for (const Task& task : tasks) cost += task.unit_cost * static_cast<double>(task.units - task.units_done());
  return cost;
}

int Workload::count_workers(const Executor& executor) const {
  if (executor.device.info().is_gpu) return 1;
  Int64 batches = 0;
  Int64 bytes = 1;
  for (const Task& task : tasks) {
    const Int64 pending = task.units - task.units_done();
    batches += divide_up<Int64>(pending, task.plan.capacity);
    if (pending > 0) bytes = std::max(bytes, task.plan.bytes);
  }
  return static_cast<int>(std::clamp<Int64>(std::min(batches, usable_memory(executor) / bytes), 1, executor.threads));
}

}  // namespace qflip
