// The library. docs/library.md shows how to use it.
#pragma once

#include "api/experiments.hpp"
#include "host/errors.hpp"
#include "host/experiments/learn/ranking.hpp"
#include "host/experiments/project/projector.hpp"
#include "host/experiments/sweep/sweep.hpp"
#include "host/library/machine.hpp"
#include "host/model/mdp/environment.hpp"
#include "host/version.hpp"
