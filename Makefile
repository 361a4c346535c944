# The everyday commands. Each installs what it lacks; CMake does the building.
#
#   make                build/bin/burnish
#   make runtime        the runtime alone, for this machine: no LLVM is needed
#   make runtimes       the runtime, packed for ARM Linux and for Windows, in build/packs
#   make python         the Python package, in build/python
#   make demo           tune, compile and run ResNet-18
#   make test           the C++ tests, then the tests against ONNX Runtime
#   make test-models    whole networks against ONNX Runtime and PyTorch (a large download)
#   make test-tensorflow  the TensorFlow and TFLite readers against TensorFlow and LiteRT
#   make test-torch     torch.compile's backend against eager PyTorch (a large download)
#   make test-ray       tuning on real Ray clusters, on loopback
#   make test-packages  the wheel, a git URL and the .deb, each installed and used
#   make test-vta       random instruction streams on both of VTA's simulators
#   make gpu-kit        what test-gpu and bench-gpu need on a machine that cannot build Burnish
#   make test-gpu       kernels, tuning and models on an NVIDIA GPU
#   make test-nodes     the onnx package's node tests, beside ONNX Runtime
#   make test-sanitize  `make test` under AddressSanitizer and UndefinedBehaviorSanitizer
#   make test-graphs    10,000 random graphs against ONNX Runtime
#   make fuzz           the readers of models, .npz and messages under libFuzzer, FUZZ_SECONDS each
#   make bench          time Burnish against its peers (a large download)
#   make bench-tuning   measure the tuner, also beside Apache TVM (an hour and a half)
#   make bench-precision  int8 and bf16 against the peers, and int8's agreement with float
#   make bench-tensorflow  Keras's networks from each format, beside TensorFlow and LiteRT
#   make bench-runtime  the size of the runtime, and its time to load a model
#   make bench-pool     a crowded tracker, and tuning on more and more devices
#   make bench-gpu      ResNet-50 and BERT on an NVIDIA GPU, beside cuDNN and cuBLAS
#   make bench-vta      ResNet-18 and its layers on VTA's simulator and RTL
#   make bench-python   a call from Python, and torch.compile beside Inductor
#   make bench-operator  a user's distance matrix, against the machine's peak
#   make lint, format   check, or fix, the style of C++ and Python
#
# ARGS goes to pytest, the node tests or the benchmark: make test ARGS="-k conv"

PRESET ?= release
PYTHON ?= python3
FUZZ_SECONDS ?= 120
READERS ?= messages model npz
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

build_dir := $(if $(filter sanitize,$(PRESET)),build-sanitize,build)
cpp_files = $(shell find bench examples include python src tests -name '*.cpp' -o -name '*.c' -o -name '*.h' -o -name '*.hpp' | sort)
platforms := aarch64-linux armv7-linux x86_64-windows
export BURNISH := $(CURDIR)/$(build_dir)/bin/burnish

.PHONY: burnish everything configure runtime runtimes demo test test-models test-tensorflow test-nodes test-sanitize test-graphs fuzz bench bench-tuning bench-precision bench-tensorflow bench-runtime bench-pool lint format
.PHONY: python cuda test-torch test-ray test-packages test-vta gpu-kit gpu-command test-gpu bench-gpu bench-vta bench-python bench-operator
.NOTPARALLEL:

burnish: configure
	cmake --build --preset $(PRESET) --target burnish burnish-runtime burnish_shared burnish_static burnish_compiler check_layers

everything: configure
	cmake --build --preset $(PRESET)

configure:
	@scripts/install-packages build
	cmake --preset $(PRESET) --log-level=NOTICE

# .venv-NAME holds requirements/NAME.txt. One list may include another, so it depends on them all.
.venv-%/installed: $(wildcard requirements/*.txt)
	@scripts/install-packages python
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check -r requirements/$*.txt
	touch $@

python: .venv-python/installed configure
	cmake --preset $(PRESET) --log-level=NOTICE -DBURNISH_PYTHON=ON \
	  -DPython_EXECUTABLE=$(CURDIR)/.venv-python/bin/python
	cmake --build --preset $(PRESET) --target burnish burnish_python

# NVRTC, ptxas and cuda.h, for the tests: this machine's toolkit, or else NVIDIA's wheels.
toolkit := $(or $(CUDA_HOME),/usr/local/cuda)
ifeq ($(wildcard $(toolkit)/bin/ptxas),)
export CUDA_HOME := $(CURDIR)/.venv-cuda/toolkit
cuda: .venv-cuda/installed
	ln -sfn $$(echo $(CURDIR)/.venv-cuda/lib/*/site-packages/nvidia/cu13) $(CUDA_HOME)
endif

runtime:
	@scripts/install-packages runtime
	scripts/pack-runtime runtime

runtimes:
	@scripts/install-packages runtime cross
	for platform in $(platforms); do scripts/pack-runtime runtime-$$platform || exit; done

demo: burnish
	@scripts/demo $(build_dir)/bin/burnish $(build_dir)/demo

test: $(if $(filter sanitize,$(PRESET)),,python) everything runtimes cuda .venv-test/installed
	@scripts/install-packages test
	ctest --preset $(PRESET) --parallel $(JOBS)
	.venv-test/bin/python -m pytest tests/python $(ARGS)

test-models: everything cuda .venv-bench/installed
	@scripts/install-packages test
	.venv-bench/bin/python -m pytest tests/models $(ARGS)

test-tensorflow: python burnish .venv-tensorflow/installed
	@scripts/install-packages samples opencl
	.venv-tensorflow/bin/python -m pytest tests/tensorflow $(ARGS)

test-torch: python .venv-bench/installed
	.venv-bench/bin/python -m pytest tests/torch $(ARGS)

test-ray: python .venv-ray/installed
	.venv-ray/bin/python -m pytest tests/ray $(ARGS)

# It builds from the last commit.
test-packages: burnish .venv-test/installed
	@scripts/install-packages python packages
	.venv-test/bin/python -m pytest tests/packages $(ARGS)

test-vta: everything
	@scripts/install-packages test
	$(build_dir)/bin/runtime_test --gtest_also_run_disabled_tests --gtest_filter='Vta*.DISABLED_*'

# A machine with a GPU often has no LLVM and no network. There the command comes from the kit, and
# $(PYTHON) must have pytest, ONNX, ONNX Runtime and, for the benchmark, PyTorch and its model libraries.
gpu_kit := build/bundle/burnish-$(shell uname -m)-linux.tar.xz
gpu-kit: burnish
	scripts/pack-bundle

ifeq ($(wildcard $(build_dir)/build.ninja)$(wildcard $(gpu_kit)),$(gpu_kit))
test-gpu bench-gpu: export BURNISH := $(CURDIR)/build/bundle/burnish/bin/burnish
gpu-command:
	test $(gpu_kit) -ot build/bundle/burnish || { tar -xf $(gpu_kit) -C build/bundle && touch build/bundle/burnish; }
else
gpu-command: burnish
endif

# Without the toolkit's NVRTC, they take the one that came with PyTorch.
nvrtc = $(firstword $(wildcard $(toolkit)/lib*/libnvrtc.so.1[23] $(site_packages)/nvidia/*/lib/libnvrtc.so.1[23]))
test-gpu bench-gpu: export CUDA_HOME = $(dir $(nvrtc))..
site_packages = $(shell $(PYTHON) -c "import sysconfig; print(sysconfig.get_path('purelib'))")

test-gpu: gpu-command
	$(PYTHON) -m pytest tests/gpu $(ARGS)

bench-gpu: gpu-command
	$(PYTHON) -m bench.gpu $(ARGS)

test-nodes: burnish .venv-test/installed
	.venv-test/bin/python -m conformance $(ARGS)

# A finding must not pass for a refusal, whose status is 1, and a candidate must crash as it would.
test-sanitize: export ASAN_OPTIONS := exitcode=99:handle_segv=0:allocator_may_return_null=1
test-sanitize: export LSAN_OPTIONS := suppressions=$(CURDIR)/tests/leaks.txt:print_suppressions=0
test-sanitize: export UBSAN_OPTIONS := exitcode=99:print_stacktrace=1
test-sanitize:
	$(MAKE) test PRESET=sanitize

test-graphs: burnish .venv-test/installed
	PYTHONPATH=. .venv-test/bin/python tests/python/test_random_graphs.py \
	  --keep $(build_dir)/failed-graphs $(ARGS)

# The corpus grows from run to run. An input that fails is left in build-fuzz.
fuzz: .venv-test/installed
	@scripts/install-packages build fuzz
	cmake --preset fuzz --log-level=NOTICE
	cmake --build --preset fuzz --target $(READERS:%=fuzz_%)
	PYTHONPATH=.:tests/python .venv-test/bin/python tests/fuzz/seeds.py build-fuzz/corpus
	for reader in $(READERS); do \
	  build-fuzz/bin/fuzz_$$reader build-fuzz/corpus/$$reader -artifact_prefix=build-fuzz/$$reader- \
	    -max_total_time=$(FUZZ_SECONDS) -timeout=30 -close_fd_mask=2 $(ARGS) || exit; \
	done

bench: burnish .venv-bench/installed
	.venv-bench/bin/python -m bench $(ARGS)

bench-tuning: burnish .venv-bench/installed
	.venv-bench/bin/python -m bench.tuning $(ARGS)

bench-precision: burnish .venv-bench/installed
	.venv-bench/bin/python -m bench.precision $(ARGS)

bench-tensorflow: burnish .venv-tensorflow/installed
	.venv-tensorflow/bin/python -m bench.tensorflow $(ARGS)

bench-runtime: burnish runtime runtimes .venv-test/installed
	.venv-test/bin/python -m bench.runtime $(ARGS)

bench-pool: burnish .venv-test/installed
	.venv-test/bin/python -m bench.pool $(ARGS)

bench-vta: burnish .venv-bench/installed
	@scripts/install-packages test
	.venv-bench/bin/python -m bench.vta $(ARGS)

bench-python: python .venv-bench/installed
	PYTHONPATH=$(build_dir)/python .venv-bench/bin/python -m bench.python $(ARGS)

bench-operator: python .venv-test/installed
	PYTHONPATH=$(build_dir)/python .venv-test/bin/python -m bench.own_operator $(ARGS)

# After the build, since clang-tidy needs the headers that it generates.
lint: python burnish cuda .venv-lint/installed
	@scripts/install-packages cross lint
	@echo clang-format; clang-format-22 --dry-run --Werror $(cpp_files)
	hardware/vta/lint
	.venv-lint/bin/ruff check
	.venv-lint/bin/ruff format --check
	.venv-lint/bin/mypy
	.venv-lint/bin/python scripts/check_cpp.py $(build_dir) $(ARGS)

format: .venv-lint/installed
	@scripts/install-packages lint
	@echo clang-format; clang-format-22 -i $(cpp_files)
	.venv-lint/bin/ruff format
