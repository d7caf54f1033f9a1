# Thin wrappers over CMake. Pass its options like this: make CMAKE_ARGS=-DQFLIP_CUDA=OFF
# CXX, CUDACXX, CUDAHOSTCXX and CUDAARCHS reach it from the environment; docs/install.md has their defaults.
BUILD ?= build
JOBS ?= $(shell nproc)

# Ubuntu 22.04's default g++ is too old, and it has g++-12 beside it.
COMPILER := $(if $(shell grep -s jammy /etc/os-release),g++-12,g++)
PACKAGES := $(COMPILER) cmake ninja-build libboost-dev libcli11-dev libeigen3-dev libfmt-dev \
            libminizip-dev libopenmpi-dev libtoml11-dev libxxhash-dev \
            nlohmann-json3-dev openmpi-bin fonts-dejavu-core $(if $(shell command -v gnuplot),,gnuplot-nox)
TEST_PACKAGES := libboost-context-dev libgmock-dev libgtest-dev librandom123-dev python3-dev python3-venv
PYTHON ?= python3
VENV = $(abspath $(BUILD))/venv
# Position-independent from the first, so that `make test` need not compile everything again for Python.
CONFIGURE = CXX=$${CXX:-$(COMPILER)} cmake -S . -B $(BUILD) -G Ninja --log-level=NOTICE -DCMAKE_POSITION_INDEPENDENT_CODE=ON

.PHONY: all run with-tests test bundle clean

all:
	@scripts/install-packages $(PACKAGES)
	$(CONFIGURE) -DQFLIP_TESTS=OFF -DQFLIP_PYTHON=OFF $(CMAKE_ARGS)
	@scripts/build-or-leave-cuda-out $(BUILD) $(JOBS)

run: all
	$(BUILD)/qflip reproduce fig3 fig4 --check

with-tests:
	@scripts/install-packages $(PACKAGES) $(TEST_PACKAGES)
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement python/requirements.txt
	$(CONFIGURE) -DQFLIP_TESTS=ON -DQFLIP_PYTHON=ON -DPython_EXECUTABLE=$(VENV)/bin/python $(CMAKE_ARGS)
	cmake --build $(BUILD) --parallel $(JOBS)

test: with-tests
	cd $(BUILD) && ctest --output-on-failure --parallel $(JOBS) $(CTEST_ARGS)

bundle: with-tests
	BUILD=$(BUILD) scripts/bundle

clean:
	cmake --build $(BUILD) --target clean
