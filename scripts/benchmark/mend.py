"""The `medium` feed is loaded, verified, and rebuilt from its archive into an empty database."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from .feed import make_feed
from .harness import Options, Usage, timed
from .throughput import SHAPES, check_load, drain

NAMES = ("mend",)
HEADINGS: tuple[str, ...] = ("Benchmark", "Files", "First load s", "Rebuild s", "Times the load",
                             "Verify s", "Times the load", "Peak MiB")


def measure(name: str, options: Options) -> list[str]:
    shape = SHAPES["medium"]
    rebuilds: list[Usage] = []
    verifications: list[Usage] = []

    def mend(site: Path) -> None:
        verifications.append(timed([options.binary, "verify", "orders.yaml"], site))
        for path in site.glob("warehouse.db*"):
            path.unlink()
        rebuilds.append(timed([options.binary, "rebuild", "orders.yaml"], site))
        check_load(site, totals)

    with TemporaryDirectory() as folder:
        feed = Path(folder)
        totals = make_feed(feed, options.scaled(shape.files), shape.orders_per_file)
        loads = [drain([options.binary, *shape.arguments], feed, totals, mend)
                 for _ in range(options.pairs)]

    def beside_loads(runs: list[Usage]) -> list[str]:
        return [f"{median(run.seconds for run in runs):.2f}",
                f"{median(run.seconds / load.seconds for run, load in zip(runs, loads)):.2f}"]

    return [name, f"{totals.files:,}", f"{median(load.seconds for load in loads):.2f}",
            *beside_loads(rebuilds), *beside_loads(verifications),
            f"{max(run.peak_mib for run in rebuilds + verifications):.0f}"]
