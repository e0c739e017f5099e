#!/usr/bin/env bash
# Prints how many times as fast as the best CPU library each row of libraries.cu is, by the best of three rounds taken
# in turn. Run peers.sh first.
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
for _ in 1 2 3; do
    { "$work/OMP"; "$work/OMP" thrust; "$work/TBB" thrust; } | sed 's/^/peer /'
    { "$work/lanewise"; "$work/lanewise" thrust; } | sed 's/^/ours /'
done | awk '
    $1 == "ours" && !(("ours", $2) in best) { rows[++count] = $2 }
    !(($1, $2) in best) || $3 < best[$1, $2] { best[$1, $2] = $3 }
    END {
        for (i = 1; i <= count; i++) {
            ours = best["ours", rows[i]]; peer = best["peer", rows[i]]
            printf "%-24s %10.3f ms %10.3f ms %6.2f\n", rows[i], ours * 1e3, peer * 1e3, peer / ours
        }
    }'
