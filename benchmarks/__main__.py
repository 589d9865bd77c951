"""`python -m benchmarks [TOPIC ...]` prints each comparison as a row of a Markdown table."""

import pkgutil
import sys
from importlib import import_module

from benchmarks import speed

for topic in sys.argv[1:] or [module.name for module in pkgutil.iter_modules(speed.__path__)]:
    print(f"\n### {topic}\n\n| Work | bestguess | Against | That | Ratio | Target |")
    print("| --- | ---: | --- | ---: | ---: | ---: |", flush=True)
    for row in import_module(f"benchmarks.speed.{topic}").rows():
        print(row, flush=True)
