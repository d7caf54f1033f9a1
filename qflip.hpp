// The library: sweeps, learners and fits. docs/install.md shows how to use it.
#pragma once

#include "host/errors.hpp"
#include "host/learn/ranking.hpp"
#include "host/mdp/environment.hpp"
#include "host/project/projector.hpp"
#include "host/runs/machine.hpp"
#include "host/sweep/sweep.hpp"
#include "host/version.hpp"
