# make           builds dist/, which may be moved anywhere
# make test      runs every test
# make demo      runs an OpenCL, a HIP and a CUDA example, which check their results and print their speed
# make bench     compares dist/ with Intel's CPU runtime and PoCL, which it installs with micromamba
# make install   copies dist/, shell completions and licences to PREFIX
# make deb       builds a Debian package, and `make wheel` a Python one, in target/packages
# make test-install   tests those three, and MPI; `make test-install-from-git` tests pip's and cargo's own builds
# Each first installs the system packages that are missing.

CARGO ?= cargo
PREFIX ?= /usr/local
PYTHON ?= python3
# `release` builds sooner, and makes small launches a tenth slower.
LIBRARY_PROFILE ?= library
BUILD := $(or $(CARGO_TARGET_DIR),target)/release
PACKAGES := $(or $(CARGO_TARGET_DIR),target)/packages
export PREFIX DESTDIR

.PHONY: dist test demo bench install deb wheel test-install test-install-from-git packages clean

# `install` replaces a file instead of writing into it, so programs that are running from dist/ are not disturbed.
dist: packages
	$(CARGO) build --release --workspace --exclude lanewise-driver
	$(CARGO) build --profile $(LIBRARY_PROFILE) --package lanewise-driver
	install -D $(BUILD)/lanewise-compiler dist/libexec/lanewise-compiler
	install -D $(BUILD)/lanewise dist/bin/lanewise
	install -D $(BUILD)/../$(LIBRARY_PROFILE)/liblanewise_driver.so dist/lib/liblanewise.so
	install $(BUILD)/liblanewise_libraries.so dist/lib
	install $(BUILD)/hipcc $(BUILD)/hipconfig $(BUILD)/lanewise-nvcc crates/hipcc/rocm_agent_enumerator dist/bin
	rm -rf dist/include dist/lib/cmake dist/cuda
	cp -R include dist/include
	cp -R cmake dist/lib/cmake
# The names under which build files look for HIP's libraries, and CMake for its compiler.
	ln -sf liblanewise.so dist/lib/libamdhip64.so
	ln -sf liblanewise.so dist/lib/libhiprtc.so
	mkdir -p dist/libexec/hip
	ln -sf ../../bin/hipcc dist/libexec/hip/clang++
	dist/bin/lanewise lay-out-cuda dist/cuda
	cp -R include/lanewise dist/cuda/include
	scripts/lay-out-libraries dist
	scripts/install-cccl $(BUILD) dist/cuda
	scripts/lay-out-cccl-for-hip dist

# In the profile of dist/, so that nothing is built twice. Examples in the docs find the compiler through PATH.
test: dist
	PATH="$$PWD/dist/bin:$$PATH" $(CARGO) test --release --workspace

demo: dist
	$(CC) -O2 -ffp-contract=off examples/mandelbrot.c -lOpenCL -lm -o $(BUILD)/mandelbrot
	dist/bin/lanewise run -- $(BUILD)/mandelbrot mandelbrot.bmp
	dist/bin/hipcc examples/heat.hip -o $(BUILD)/heat
	$(BUILD)/heat
	dist/cuda/bin/nvcc -O2 examples/nbody.cu -o $(BUILD)/nbody
	$(BUILD)/nbody

bench: dist
	bench/peers.sh
	python3 -m venv $(BUILD)/python && $(BUILD)/python/bin/pip install --quiet numpy
	$(BUILD)/python/bin/python -B bench/compare.py lanewise=dist/lib/liblanewise.so > $(BUILD)/bench.txt; \
	    status=$$?; cat $(BUILD)/bench.txt; exit $$status
	$(BUILD)/python/bin/python -B bench/chart.py < $(BUILD)/bench.txt > $(BUILD)/speed-up.svg
	$(CC) -O3 -march=native -ffp-contract=fast -fopenmp bench/roofline.c -o $(BUILD)/roofline && $(BUILD)/roofline
	bench/libraries.sh

install: dist
	install -Dm644 -t dist/share/doc/lanewise LICENSE
	$(PYTHON) -B packaging/notices.py dist/share/doc/lanewise
	cd dist/share && mkdir -p bash-completion/completions zsh/site-functions fish/vendor_completions.d
	dist/bin/lanewise completions bash > dist/share/bash-completion/completions/lanewise
	dist/bin/lanewise completions zsh > dist/share/zsh/site-functions/_lanewise
	dist/bin/lanewise completions fish > dist/share/fish/vendor_completions.d/lanewise.fish
	mkdir -p "$$DESTDIR$$PREFIX"
# PREFIX/cuda is where NVIDIA's toolkit goes.
	mkdir -p "$$DESTDIR$$PREFIX/lanewise-cuda"
	cp -R --remove-destination dist/bin dist/include dist/lib dist/libexec dist/share "$$DESTDIR$$PREFIX"
	cp -R --remove-destination dist/cuda/. "$$DESTDIR$$PREFIX/lanewise-cuda"

deb: dist
	@scripts/install-packages --packaging
	$(PYTHON) -B packaging/deb.py $(PACKAGES)

wheel: dist
	@scripts/install-packages --packaging
	$(PYTHON) -B -m pip wheel --no-cache-dir --no-deps --wheel-dir $(PACKAGES) .

test-install: deb wheel
	@scripts/install-packages --mpi
	$(PYTHON) -B packaging/test_install.py -v Packages Mpi

test-install-from-git: dist
	@scripts/install-packages --packaging
	$(PYTHON) -B packaging/test_install.py -v FromGit

packages:
	@scripts/install-packages

clean:
	$(CARGO) clean
	rm -rf dist
