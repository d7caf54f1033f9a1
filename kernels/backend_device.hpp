// Makes a Device of any back end.
#pragma once

#include "kernels/backend_primitives.hpp"
#include "kernels/fits/engines.hpp"
#include "kernels/flips/engines.hpp"
#include "kernels/landscape/pipeline.hpp"
#include "kernels/parallel/concepts.hpp"

namespace qflip {

template <IsBackend Backend>
class BackendDevice final : public Device {
 public:
  template <class... Arguments>
  explicit BackendDevice(Arguments... arguments) : backend_(arguments...), primitives_(backend_) {
    backend_.list_fast_engines(*this);
    flip_engines.push_back(general_flip_engine(backend_));
    fit_engines.push_back(general_fit_engine(backend_));
    backend_.list_learn_engines(*this);
    landscape_engines.push_back(pipeline_engine<LandscapePipeline<Backend>, LandscapeJob, LandscapeEngine>(
        backend_, general_engine, [](const LandscapeJob& job) {
          return smaller<Int64>(Backend::most_solves, launch_work / 100 / job.evaluation_work());
        }));
  }

  [[nodiscard]] DeviceInfo info() const override { return backend_.info(); }
  [[nodiscard]] Int64 free_memory() const override { return backend_.free_memory(); }

  Primitives& primitives() override {
    backend_.make_current();
    return primitives_;
  }

 private:
  Backend backend_;
  BackendPrimitives<Backend> primitives_;
};

}  // namespace qflip
