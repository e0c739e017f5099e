#!/usr/bin/env bash
# Prints how many times as fast as the best CPU library each row of libraries.cu is. Run peers.sh first.
set -euo pipefail
cd "$(dirname "$0")/.."
peers=${OPENCL_PEERS:-$HOME/.cache/opencl-peers}-numerics
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

dist/cuda/bin/nvcc -O3 bench/libraries.cu -lcublas -lcufft -o "$work/lanewise"
for system in OMP TBB; do
    c++ -O3 -march=native -std=c++17 -fopenmp -DPEERS -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_$system -Idist/cuda/include \
        -I"$peers/include" -x c++ bench/libraries.cu -L"$peers/lib" -Wl,-rpath,"$peers/lib" -lopenblas -lfftw3f_omp -lfftw3f \
        -ltbb -o "$work/$system"
done
{ "$work/OMP"; "$work/OMP" thrust; "$work/TBB" thrust; } > "$work/peers"
{ "$work/lanewise"; "$work/lanewise" thrust; } | awk '
    NR == FNR { if (!($1 in best) || $2 < best[$1]) best[$1] = $2; next }
    { printf "%-24s %10.3f ms %10.3f ms %6.2f\n", $1, $2 * 1e3, best[$1] * 1e3, best[$1] / $2 }' "$work/peers" -
