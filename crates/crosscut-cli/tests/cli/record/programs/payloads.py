"""Attaches an array, a record and a counter through NVIDIA's Python package."""

import numpy as np
import nvtx

with nvtx.annotate("array", payload=[701, 702]):
    pass
with nvtx.annotate("record", payload=np.array((901, 0.5), dtype=[("rows", "i8"), ("ratio", "f2")])):
    pass
nvtx.get_domain("loader").get_counter("depth", int).sample(801)
