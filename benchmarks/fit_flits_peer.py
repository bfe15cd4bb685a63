"""Time the FLITS fit on saved arrays. fit_speed.py runs this with an interpreter that has FLITS."""

import json
import sys
import time

import numpy as np
from flits.analysis.fitting import BurstModel, BurstParameters, channel_weights, fit_burst_model

FREE = ("amplitude", "arrival_time", "burst_width", "spectral_index", "spectral_running", "dm", "scattering_timescale")

answers = []
for path in sys.argv[1:]:
    saved = np.load(path)
    data, freq_mhz, dt_s = saved["data"].astype(float), saved["freq_mhz"], float(saved["dt_s"])
    arrival_s, width_s, _, index, running = saved["components"].T
    model = BurstModel(freq_mhz, dt_s * (np.arange(data.shape[1]) + 0.5), threads=1)
    start = {
        "arrival_time": arrival_s + 0.2 * dt_s,
        "burst_width": 1.1 * width_s,
        "spectral_index": index,
        "spectral_running": running,
        "ref_freq": np.full(len(index), float(saved["ref_freq_mhz"])),
        "scattering_timescale": 0.9 * float(saved["scattering_s"]),
    }
    weights = channel_weights(data, np.ones(len(data), bool))
    # A short fit of the amplitudes alone, which is not timed, brings them near the truth in FLITS's own units.
    near = fit_burst_model(
        model, data, BurstParameters(amplitude=np.zeros(len(index)), **start), ["amplitude"], weights=weights
    ).parameters
    times = []
    for _ in range(int(saved["repeats"])):
        began = time.process_time()
        result = fit_burst_model(model, data, near, FREE, weights=weights)
        times.append(time.process_time() - began)
    answers.append({"cpu_s": min(times), "width_ms": 1e3 * float(np.mean(result.parameters.burst_width))})
print(json.dumps(answers))
