"""Time `repeaters features` and `predict`, through the command and through Python, against reading the file.

python benchmarks/repeaters_speed.py chime1 [--rows 600 100000 1000000]

The tables are copies of the catalogue under new names. Times are CPU seconds of a fresh process, start-up included.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from frbtriage.catalogues.chime import locate


def enlarge(catalogue, rows, path):
    header, *lines = locate(catalogue).read_text().splitlines()
    with path.open("w") as file:
        print(header, file=file)
        file.writelines(f"C{n // len(lines)}_{lines[n % len(lines)]}\n" for n in range(rows))


def cost(*arguments):
    """CPU seconds and peak memory in MB of a Python process."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {arguments}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogue")
    parser.add_argument("--rows", type=int, nargs="+", default=[600, 10_000, 100_000, 1_000_000])
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print("| Rows | Work | CPU seconds | Times `pandas.read_csv` | Peak MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        table, output = Path(folder) / "table.csv", Path(folder) / "out.csv"
        python = "import sys; from frbtriage import repeaters; repeaters.{}(sys.argv[1])"
        works = {
            "`pandas.read_csv`": ("-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", table),
            "features, Python": ("-c", python.format("derive_features"), table),
            "features, command": ("-m", "frbtriage", "repeaters", "features", table, "-o", output),
            "predict, Python": ("-c", python.format("predict"), table),
            "predict, command": ("-m", "frbtriage", "repeaters", "predict", table, "-o", output),
        }
        for rows in options.rows:
            enlarge(options.catalogue, rows, table)
            costs = {name: cost(*arguments) for name, arguments in works.items()}
            for name, (seconds, megabytes) in costs.items():
                ratio = seconds / costs["`pandas.read_csv`"][0]
                print(f"| {rows:,} | {name} | {seconds:.2f} | {ratio:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
