#include "host/runs/devices.hpp"

#include <fmt/ranges.h>

#include <fstream>

#include "host/errors.hpp"
#include "host/input/text.hpp"
#include "host/runs/modules.hpp"
#include "kernels/cpu/dispatch.hpp"
#include "kernels/cuda/module.hpp"

namespace qflip {
namespace {

template <class Function>
Function* cuda_function(const char* name) {
  // Looking for the driver first spares a machine without one the loading of cuBLAS and cuSOLVER.
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) throw std::runtime_error("no NVIDIA driver is installed");
  try {
    return module_function<Function>("libqflip_cuda.so", name);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format(
        "the CUDA module needs the CUDA toolkit to build, and that or pip's qflip[cuda] to load ({})", error.what()));
  }
}

std::string processor_name() {
  std::ifstream report("/proc/cpuinfo");
  for (std::string line; std::getline(report, line);) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "CPU";
}

// Opening a GPU and checking its engines takes most of a second, so a device outlives its run. Each has one user at a
// time. They are never closed, since CUDA may have gone by the time that statics are destroyed.
std::shared_ptr<Device> borrow(const std::string& id, const std::function<std::unique_ptr<Device>()>& open) {
  static std::mutex mutex;
  static auto& idle = *new std::map<std::string, std::vector<Device*>>;
  Device* device = nullptr;
  if (const std::scoped_lock lock(mutex); !idle[id].empty()) {
    device = idle[id].back();
    idle[id].pop_back();
  }
  if (device == nullptr) device = open().release();
  const auto lists = [](Device& own) {
    return std::tie(own.flip_engines, own.fit_engines, own.learn_engines, own.landscape_engines);
  };
  // Copies, since a run may force an engine.
  const auto engines = std::apply([](const auto&... list) { return std::tuple(list...); }, lists(*device));
  return {device, [=](Device* returned) {
            lists(*returned) = engines;
            returned->history.used.clear();
            const std::scoped_lock again(mutex);
            idle[id].push_back(returned);
          }};
}

ChosenDevice choose_cpu(std::string reason) {
  static const std::string processor = processor_name();
  const std::shared_ptr<Device> device = borrow("cpu", open_cpu);
  return {device, "cpu", fmt::format("{}, {}", processor, device->info().name), std::move(reason)};
}

ChosenDevice choose_gpu(int index, std::string reason) {
  const std::string id = fmt::format("cuda:{}", index);
  const std::shared_ptr<Device> device = borrow(id, [index] { return open_gpu(index); });
  return {device, id, device->info().name, std::move(reason)};
}

// A GPU may be busy in exclusive mode, or too old for the build or its driver.
ChosenDevice choose_automatically(const GpuSurvey& gpus, int turn) {
  std::string obstacle = gpus.why_none;
  for (int index = 0; index < gpus.count; ++index) {
    try {
      return choose_gpu((turn + index) % gpus.count,
                        turn == 0 ? "it is the first usable GPU" : "it is this rank's GPU");
    } catch (const std::runtime_error& error) {
      obstacle = error.what();
    }
  }
  return choose_cpu(obstacle);
}

}  // namespace

GpuSurvey survey_gpus() {
  try {
    const int count = cuda_function<decltype(qflip_count_gpus)>("qflip_count_gpus")();
    return {count, count == 0 ? "CUDA sees no GPU" : ""};
  } catch (const std::runtime_error& error) {
    return {0, error.what()};
  }
}

std::unique_ptr<Device> open_gpu(int index) {
  return std::unique_ptr<Device>(cuda_function<decltype(qflip_open_gpu)>("qflip_open_gpu")(index));
}

std::unique_ptr<Device> open_cpu() { return std::move(cpu::open_devices().front()); }

std::vector<std::string> engine_names(Device& device) {
  std::vector<std::string> names;
  device.for_each_list([&](const auto& engines) {
    for (std::size_t k = 0; k + 1 < engines.size(); ++k) names.push_back(engines[k].name);
  });
  names.emplace_back(general_engine);
  return names;
}

void force_engine(Device& device, const std::string& name) {
  if (const std::vector<std::string> names = engine_names(device); std::ranges::find(names, name) == names.end())
    throw InputError("`engine`: this device has {}, but got {}", fmt::join(names, ", "), quote(name));
  device.for_each_list([&](auto& engines) {
    std::erase_if(engines, [&](const auto& engine) { return engine.name != name && engine.name != general_engine; });
    engines.front().favoured = [](const auto&) { return true; };
  });
}

ChosenDevice choose_device(const std::string& request, int turn) {
  if (request == "cpu") return choose_cpu("");
  if (request != "auto" && request != "cuda" && !request.starts_with("cuda:")) {
    throw InputError("`device`: expected auto, cpu, cuda or cuda:K, but got {}", quote(request));
  }
  const GpuSurvey gpus = survey_gpus();
  if (request == "auto") return choose_automatically(gpus, turn);
  if (gpus.count == 0) throw InputError("`device` {}: {}; use `device` cpu or auto", request, gpus.why_none);
  const std::string index =
      request == "cuda" ? std::to_string(turn % gpus.count) : request.substr(request.find(':') + 1);
  return choose_gpu(static_cast<int>(parse_number("`device` cuda:K", index, Range::counts(0, gpus.count - 1))), "");
}

}  // namespace qflip
