// What general code may ask of a team and of a back end. docs/design.md says what the operations mean.
#pragma once

#include <concepts>

#include "kernels/parallel/launch.hpp"

namespace qflip {

template <class T>
concept IsTeam = requires(T team, int count, void (*body)(int), double (*term)(int), Uint64* counter, double* vector) {
  { team.leads() } -> std::same_as<bool>;
  team.sync();
  team.for_each(count, body);
  { team.sum(count, term) } -> std::same_as<double>;
  { team.max(count, term) } -> std::same_as<double>;
  team.add(counter, Uint64{1});
  { team.dot(count, vector, vector) } -> std::same_as<double>;
  team.add_multiple(count, vector, 1.0, vector);
};

// Besides these, it has launch(Grid, kernel) and launch_resident<Cooperative>(ResidentGrid, kernel).
template <class T>
concept IsBackend = requires(T backend, double* array, Int64 count) {
  // Memory.
  { T::allocate(std::size_t{1}) } -> std::same_as<typename T::Block>;
  { T::reads_host_memory } -> std::convertible_to<bool>;
  backend.upload(array, count, array);
  backend.download(array, count, array);
  backend.zero(array, count);
  backend.make_current();
  { backend.free_memory() } -> std::same_as<Int64>;
  { backend.batch_budget() } -> std::same_as<Int64>;

  // Primitives.
  typename T::Cholesky;
  typename T::Products;
  typename T::Sorter;
  typename T::WeightedGram;

  // The shape of a batch.
  T::most_solves;
  T::most_samples;
  T::trials_per_stable_slot;
  T::walkers_per_trial;
  T::trials_side_by_side;
  T::rank_set_fanout;
  { T::has_watchdog } -> std::convertible_to<bool>;
};

}  // namespace qflip
