"""Draw the `run` rows of compare.py's table, read from standard input, as an SVG bar chart on standard output."""

import math
import sys
from html import escape

FONT = "font: 12px sans-serif"
ROW, LEFT, OCTAVE, TOP = 18, 190, 90, 34


def main() -> None:
    rows = [line.split() for line in sys.stdin if line.startswith("run/")]
    speedups = sorted(((float(row[-1]), row[0].removeprefix("run/")) for row in rows), reverse=True)
    octaves = math.ceil(math.log2(max(speedups[0][0], 2)))
    width, bottom = LEFT + OCTAVE * octaves + 50, TOP + ROW * len(speedups)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 24}" style="{FONT}">')
    print('<rect width="100%" height="100%" fill="white"/>')
    print(
        f'<text x="{LEFT}" y="18" font-weight="bold">Speed-up over the faster of Intel\'s CPU runtime and PoCL</text>'
    )
    for octave in range(octaves + 1):
        x = LEFT + OCTAVE * octave
        print(f'<path d="M{x} {TOP - 4}V{bottom}" stroke="#ccc"/>')
        print(f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{2**octave}×</text>')
    for index, (speedup, name) in enumerate(speedups):
        y, end = TOP + ROW * index, LEFT + round(OCTAVE * math.log2(speedup))
        print(f'<text x="{LEFT - 60}" y="{y + 11}" text-anchor="end">{escape(name)}</text>')
        print(f'<path d="M{LEFT} {y + 7}H{end}" stroke="#2b6cb0" stroke-width="13"/>')
        print(f'<text x="{max(end, LEFT) + 5}" y="{y + 11}">{speedup:.1f}</text>')
    print("</svg>")


if __name__ == "__main__":
    main()
