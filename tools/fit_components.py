"""Fit the two judgements by which the burst fit counts components, and write them to measure/odds.json.

python tools/fit_components.py DATA   (the folder of real bursts and catalogues; it takes ten CPU-minutes)

Simulated bursts are fitted with Gaussians, and the truth tells whose each is. Of real data it uses only the noise
beside the development bursts, and Catalog 2's fits of half of the later bursts that are not at hand as waterfalls.
"""

import json
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from sklearn.neural_network import MLPClassifier

from frbtriage.core.noise import robust_sigma
from frbtriage.evaluation.noise import cut_backgrounds
from frbtriage.measure.grid import make_bands
from frbtriage.measure.grouping import Pairs, is_slight
from frbtriage.measure.interference import Gaussians, dropping
from frbtriage.measure.odds import MAX_SIGMAS, SHIPPED, as_table
from frbtriage.measure.search import all_gaussians
from frbtriage.measure.solve import Fit
from frbtriage.plumbing.errors import InputError
from frbtriage.prepare import prepare
from frbtriage.simulate import Recipe, Simulation, sky, survey
from frbtriage.simulate.draws import log_uniform, pick, smooth_noise
from frbtriage.simulate.injection import Injection
from frbtriage.simulate.profiles import Profile
from frbtriage.simulate.simulation import transformed
from frbtriage.simulate.twins import published_fits

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from real_sets import CANDIDATES, bursts_in

STREAM = 77  # no test set's and no training's
N_SURVEY, N_PLAIN, N_BLENDS, N_BASELINES, N_TWINS = 9000, 6000, 3500, 1200, 800
BACKGROUNDS = ("arecibo_frb20121102a", "chime_edge_cases", CANDIDATES)
# What each answer's log odds must exceed. These were chosen on the development bursts and on plain pulses.
THRESHOLDS = {"belongs": -0.3, "apart": 0.7}
N_NETWORKS, N_HIDDEN, DECAY = 3, 12, 10.0


def lopsided(rng: np.random.Generator) -> Profile:
    """A pulse with one peak, whose rise and fall each have a length and a shape of their own."""
    lags, rise = np.linspace(-12, 12, 961), rng.beta(0.8, 0.8) * 0.9 + 0.05
    distance = np.abs(lags) / np.where(lags < 0, rise, 1 - rise)
    power = np.where(lags < 0, *(pick(rng, (1, 2, 2, log_uniform(rng, 1, 12))) for _ in range(2)))
    return Profile(lags, 0.5 ** np.minimum(distance**power, 50), np.inf)


def plain_pulse(number: int) -> Simulation:
    """One component that is no Gaussian, and wide and bright enough to show it."""
    rng = np.random.default_rng([STREAM, number])
    telescope, snr = survey.draw_telescope(rng), log_uniform(rng, 15, 500)
    freq_mhz, burst = telescope.freq_mhz(min(telescope.channels, 128)), sky.draw_burst(rng, telescope, snr, multi=False)
    (part,), width_s = burst.components, log_uniform(rng, 1, 14) * telescope.dt_s
    part = replace(part, width_s=width_s, slope_s_per_mhz=part.slope_s_per_mhz * width_s / part.width_s)
    burst = replace(burst, components=(part,))
    if rng.random() < 0.6:
        burst = replace(burst, scattering_s=0.0, smearing_s=0.0, dm_error=0.0)
    burst, n_samples = survey.place_in_window(rng, burst, freq_mhz, telescope.dt_s)
    return survey.observe_burst(rng, burst, snr, telescope, freq_mhz, n_samples, profiles=[lopsided(rng)])


def blend(number: int) -> Simulation:
    """Components as wide and bright as `plain_pulse`, and closer than the survey's, as in many published fits."""
    rng = np.random.default_rng([STREAM, number, 1])
    telescope, snr = survey.draw_telescope(rng), log_uniform(rng, 15, 500)
    freq_mhz, burst = telescope.freq_mhz(pick(rng, (16, 32, 64))), sky.draw_burst(rng, telescope, snr, multi=True)
    first, parts = burst.components[0], []
    stretch, alike = log_uniform(rng, 0.7, 9) * telescope.dt_s / first.width_s, rng.random() < 0.4
    for part in burst.components[:3]:
        width_s, shape = stretch * np.sqrt(part.width_s * first.width_s), first if alike else part
        width_s *= rng.lognormal(0, 0.3)
        start_s = parts[-1].arrival_s + (parts[-1].width_s + width_s) * log_uniform(rng, 0.6, 4) if parts else 0.0
        slope = shape.slope_s_per_mhz * width_s / shape.width_s
        parts.append(replace(shape, arrival_s=start_s, width_s=width_s, fluence=part.fluence, slope_s_per_mhz=slope))
    burst = replace(burst, components=tuple(parts))
    if rng.random() < 0.5:
        burst = replace(burst, scattering_s=burst.scattering_s * min(stretch, 5), smearing_s=0.0, dm_error=0.0)
    burst, n_samples = survey.place_in_window(rng, burst, freq_mhz, telescope.dt_s)
    return survey.observe_burst(rng, burst, snr, telescope, freq_mhz, n_samples)


def on_baseline(number: int) -> Simulation:
    """A burst on a baseline that steps or wanders, in the whole band or in quarters of it."""
    rng = np.random.default_rng([STREAM, number, 2])
    drawn = Recipe(types=("I", "II")).draw(1, number, stream=STREAM)
    data, n_rows = drawn.waterfall.data, pick(rng, (1, 1, 1, 4))
    place = np.linspace(0, 1, data.shape[1])
    if rng.random() < 0.6:
        level = np.subtract(*(place > rng.uniform(0, 1, (2, n_rows, 1))), dtype=float)
    else:
        level = 0.5 * smooth_noise(rng, n_rows, len(place), len(place) * log_uniform(rng, 0.02, 0.15))
    level = level[np.arange(len(data)) * n_rows // len(data)] * log_uniform(rng, 0.7, 6) * (n_rows / len(data)) ** 0.5
    return replace(drawn, waterfall=replace(drawn.waterfall, data=data + level * robust_sigma(data)[:, None]))


def simulations(data: Path, scratch: Path) -> Iterator[Simulation]:
    paths = [path for name in BACKGROUNDS for path in bursts_in(data, name, development=True)["path"]]
    recipe = Recipe(types=("I", "II", "III", "IV", "V"))
    source = Injection(recipe, cut_backgrounds(paths, scratch, jobs=1), 0.25, vary=True)
    yield from (source.draw(0, number, stream=STREAM) for number in range(N_SURVEY))
    yield from map(plain_pulse, range(N_PLAIN))
    yield from map(blend, range(N_BLENDS))
    yield from map(on_baseline, range(N_BASELINES))
    at_hand = {path.stem for path in data.rglob("FRB*.npz")}
    fits = published_fits(data / "catalogs" / "chimefrbcat2.csv").values()
    fits = [one for one in fits if one.name > "FRB2020" and len(one.burst.components) > 1 and one.n_samples < 600]
    fits = [one for one in fits[::2] if one.name not in at_hand]
    yield from (fits[number % len(fits)].twin(1 + number // len(fits)) for number in range(N_TWINS))


def fitted(drawn: Iterable[Simulation]) -> Iterator[tuple[Fit, Simulation]]:
    """Those that call for several Gaussians."""
    for one in drawn:
        with suppress(InputError, np.linalg.LinAlgError):
            if len((fit := all_gaussians(make_bands(prepare(one.waterfall)))[0]).model.images) > 1:
                yield fit, one


def owners(fit: Fit, drawn: Simulation) -> np.ndarray:
    """The true component that each Gaussian stands for, or -1."""
    bands, prepared = fit.pixels.bands, fit.pixels.bands.prepared
    burst = transformed(drawn.burst, delay_s=-prepared.start_s)
    truth = np.array([prepared.as_recorded(replace(burst, components=(part,))) for part in burst.components])
    truth = bands.members * prepared.weight @ truth / (np.sqrt(bands.power + 1e-30) * bands.levels[:, None])
    whole, images = fit.by_sample.pixels.without_baseline(truth.sum(axis=0)), fit.by_sample.model.images
    scale = max(np.vdot(whole, fit.by_sample.pixels.data) / (np.vdot(whole, whole) + 1e-30), 0)
    truth, images = truth.reshape(len(truth), -1), images.reshape(len(images), -1)
    shares = np.array([nnls(images.T, scale * part, maxiter=1000)[0] for part in truth])
    cosines = truth @ images.T / (np.outer(np.linalg.norm(truth, axis=1), np.linalg.norm(images, axis=1)) + 1e-30)
    belongs = (shares.sum(axis=0) > 0.4) & (cosines.max(axis=0) > 0.15)
    # The truth of a reshaped pulse is a Gaussian, which lacks its wings.
    belongs |= cosines.max(axis=0) > (0.3 if "reshaped" in drawn.effects else 0.7)
    return np.where(belongs, np.where(shares.max(axis=0) > 0.2, shares.argmax(axis=0), cosines.argmax(axis=0)), -1)


def shows(traits: dict) -> bool:
    """False for a blend with no valley, bend or change of spectrum: that is just what some plain pulse looks like."""
    return (traits["valley"] < 0.9) | (np.sinh(traits["bend"]) > 1) | (np.sinh(traits["unlike_chi2"]) > 3)


def examples(fit: Fit, drawn: Simulation) -> Iterator[tuple[str, dict]]:
    """Each question that the fit would ask, with its traits and its true `answer`."""
    owner, gaussians = owners(fit, drawn), Gaussians(fit)
    if owner.max() < 0:
        return
    traits, asked = gaussians.traits(), ~gaussians.ruled_out()
    if "reshaped" in drawn.effects:  # a far wing cannot be told from interference, even by the truth
        asked &= (owner >= 0) | (traits["likeness_to_main"] < 0.8) | (traits["gap"] > 2)
    for row, own in zip(as_table(traits)[asked], owner[asked], strict=True):
        yield "belongs", dict(zip(traits, row, strict=True), answer=own >= 0)
    if np.count_nonzero(owner >= 0) < 2:
        return
    if owner.min() < 0:
        fit, owner = (
            dropping(fit, owner < 0, gaussians.widths > 2 * gaussians.widths[owner >= 0].max()),
            owner[owner >= 0],
        )
    pairs, rows = Pairs(fit), []

    def true_odds(first: int, second: int) -> float:
        traits, apart = pairs.traits(first, second), owner[first] != owner[second]
        rows.append(traits | {"answer": apart and shows(traits)})
        return 1 if apart else -1

    pairs.groups(true_odds)
    yield from (("apart", row) for row in rows if not is_slight(row))


def perceptron(table: pd.DataFrame, threshold: float) -> dict:
    """The mean of several small networks, as one."""
    traits = table.drop(columns="answer").astype(float).fillna(0)
    sigmas = ((traits - traits.mean()) / traits.std()).clip(-MAX_SIGMAS, MAX_SIGMAS).to_numpy()
    settings = {"activation": "tanh", "alpha": DECAY, "solver": "lbfgs", "max_iter": 300}
    nets = [MLPClassifier([N_HIDDEN], random_state=n, **settings).fit(sigmas, table.answer) for n in range(N_NETWORKS)]
    arrays = {
        "mean": traits.mean(),
        "scale": traits.std(),
        "hidden": np.hstack([net.coefs_[0] for net in nets]),
        "hidden_bias": np.hstack([net.intercepts_[0] for net in nets]),
        "output": np.hstack([net.coefs_[1][:, 0] for net in nets]) / len(nets),
        "output_bias": np.mean([net.intercepts_[1] for net in nets]) - threshold,
    }
    return {"traits": list(traits)} | {
        name: np.round(np.asarray(values), 4).tolist() for name, values in arrays.items()
    }


def main(data: Path) -> None:
    rows = {question: [] for question in THRESHOLDS}
    with tempfile.TemporaryDirectory() as scratch, np.errstate(all="ignore"):
        for fit, drawn in fitted(simulations(data, Path(scratch))):
            for question, row in examples(fit, drawn):
                rows[question].append(row)
    nets = {question: perceptron(pd.DataFrame(rows[question]), least) for question, least in THRESHOLDS.items()}
    SHIPPED.write_text(json.dumps(nets) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
