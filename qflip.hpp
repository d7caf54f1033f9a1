// The library. docs/library.md shows how to use it.
#pragma once

#include "api/experiments.hpp"
#include "host/experiments/learn/learning.hpp"
#include "host/experiments/sweep/sweep.hpp"
#include "host/library/machine.hpp"
#include "host/model/mdp/environment.hpp"
#include "host/version.hpp"
