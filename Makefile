# make           builds dist/, which may be moved anywhere
# make test      runs every test
# make demo      runs an OpenCL example and a HIP one, which check their results and print their speed
# make bench     compares dist/ with Intel's CPU runtime and PoCL, which it installs with micromamba
# make install   copies dist/ to PREFIX
# Each first installs the system packages that are missing.

CARGO ?= cargo
PREFIX ?= /usr/local
BUILD := $(or $(CARGO_TARGET_DIR),target)/release

.PHONY: dist test demo bench install packages clean

# `install` replaces a file instead of writing into it, so programs that are running from dist/ are not disturbed.
dist: packages
	$(CARGO) build --release --workspace
	install -D $(BUILD)/lanewise-compiler dist/libexec/lanewise-compiler
	install -D $(BUILD)/lanewise dist/bin/lanewise
	install -D $(BUILD)/liblanewise_driver.so dist/lib/liblanewise.so
	install $(BUILD)/hipcc $(BUILD)/hipconfig dist/bin
	rm -rf dist/include dist/lib/cmake
	cp -R include dist/include
	cp -R cmake dist/lib/cmake
# The names under which build files look for HIP's libraries, and CMake for its compiler.
	ln -sf liblanewise.so dist/lib/libamdhip64.so
	ln -sf liblanewise.so dist/lib/libhiprtc.so
	mkdir -p dist/libexec/hip
	ln -sf ../../bin/hipcc dist/libexec/hip/clang++

# In the profile of dist/, so that nothing is built twice.
test: dist
	$(CARGO) test --release --workspace

demo: dist
	$(CC) -O2 -ffp-contract=off examples/mandelbrot.c -lOpenCL -lm -o $(BUILD)/mandelbrot
	dist/bin/lanewise run -- $(BUILD)/mandelbrot mandelbrot.bmp
	dist/bin/hipcc examples/heat.hip -o $(BUILD)/heat
	$(BUILD)/heat

bench: dist
	bench/peers.sh
	python3 -m venv $(BUILD)/python && $(BUILD)/python/bin/pip install --quiet numpy
	$(BUILD)/python/bin/python -B bench/compare.py lanewise=dist/lib/liblanewise.so > $(BUILD)/bench.txt; \
	    status=$$?; cat $(BUILD)/bench.txt; exit $$status
	$(BUILD)/python/bin/python -B bench/chart.py < $(BUILD)/bench.txt > $(BUILD)/speed-up.svg
	$(CC) -O3 -march=native -ffp-contract=fast -fopenmp bench/roofline.c -o $(BUILD)/roofline && $(BUILD)/roofline

install: dist
	mkdir -p "$(DESTDIR)$(PREFIX)"
	cp -R --remove-destination dist/. "$(DESTDIR)$(PREFIX)"

packages:
	@scripts/install-packages

clean:
	$(CARGO) clean
	rm -rf dist
