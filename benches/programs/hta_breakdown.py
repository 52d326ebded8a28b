"""Loads the PyTorch trace that its argument names with HolisticTraceAnalysis, and splits its time."""

import sys
from pathlib import Path

from hta.trace_analysis import TraceAnalysis


def main(trace: Path) -> None:
    """Prints how long the device was busy, in microseconds."""
    analysis = TraceAnalysis(
        trace_files={0: trace.name},
        trace_dir=str(trace.parent),
        include_last_profiler_step=True,
    )
    rank = analysis.get_temporal_breakdown(visualize=False).iloc[0]
    print("busy_us", rank["kernel_time(us)"] - rank["idle_time(us)"])


main(Path(sys.argv[1]))
