// Where an experiment runs. This header is installed, so it only names what it refers to.
#pragma once

namespace qflip {

class Device;
class Progress;
class Ranks;
struct Checkpoint;
struct SelfChecks;

const Ranks& one_process();

struct Executor {
  Device& device;
  int threads;
  Progress& progress;
  const SelfChecks& self_checks;
  const Ranks& ranks = one_process();
  Checkpoint* checkpoint = nullptr;  // the leader's, if progress is saved
};

}  // namespace qflip
