"""Fit the spread of redshift at a given DM to FRBs with known hosts, cross-validate it, and write the shipped table.

    python tools/fit_redshift.py localised_frbs.csv [--write]

The excess DM is a halo, plus log-normal scatter about the Macquart relation, plus a log-normal host. The host's median
and width are fitted, and so is a prior on redshift, a power law that turns over, which stands for the surveys' reach.
"""

import argparse
import json

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.stats import norm

from frbtriage import sky
from frbtriage.sky.cosmology import cosmic_dm
from frbtriage.sky.redshift import TABLE

Z = np.geomspace(5e-4, 12, 260)
EXCESS = np.concatenate([[0], np.geomspace(30, 8000, 48)]).round(1)
FEEDBACK = 0.2  # the cosmic DM scatters by this over the root of z
HALO, HALO_SPREAD = 40.0, 20.0  # the spread includes the error of the disc's model
DRAWS = norm.ppf((np.arange(31) + 0.5) / 31)
COSMIC = cosmic_dm(Z)
STEEPEST = 1.0  # the hosts have few low DMs, and left free the prior rises so fast as to rule out the nearest FRBs
SURE_HOST = 0.5  # less likely associations are scored, and not fitted
FOLDS = 7


def likelihood(host, excess):
    """The density of each excess DM at each of Z. `host` is the mean and the width of ln(DM) in the host."""
    width = np.sqrt(np.log1p(FEEDBACK**2 / Z))[:, None]
    cosmic = COSMIC[:, None] * np.exp(width * DRAWS - width**2 / 2)
    # The host and the halo together, on a grid of what the cosmic DM leaves over.
    hosts, left = np.geomspace(1, 2e4, 300), np.concatenate([np.arange(-150, 400, 5.0), np.geomspace(400, 2e4, 60)])
    weights = norm.pdf(np.log(hosts), *host)
    local = norm.pdf(left[:, None], hosts, np.hypot(HALO_SPREAD, 0.03 * hosts)) @ (weights / weights.sum())
    rest_frame = (np.asarray(excess)[:, None, None] - cosmic - HALO) * (1 + Z[:, None])
    return np.interp(rest_frame, left, local, 0, 0).mean(axis=2) * (1 + Z) + 1e-300


def posterior(parameters, excess):
    """The chance of each of Z, for each excess DM."""
    *host, slope, turn = parameters
    chance = likelihood(host, excess) * Z**slope / (1 + (Z / turn) ** 2) ** 1.5
    return chance / chance.sum(axis=1, keepdims=True)


def fit(hosts):
    """The host from the DMs at their redshifts; then the prior from the redshifts at their DMs."""

    def cost(curves):
        return -sum(np.log(np.interp(z, Z, curve)) for z, curve in zip(hosts.z, curves, strict=True))

    host = minimize(lambda host: cost(likelihood(host, hosts.excess)), [5, 1], bounds=[(3, 7), (0.3, 2.5)]).x
    prior = minimize(
        lambda prior: cost(posterior([*host, *prior], hosts.excess)), [1, 1], bounds=[(0, STEEPEST), (0.1, 5)]
    ).x
    return [*host, *prior]


def ranges(parameters, excess):
    below = np.cumsum(chances := posterior(parameters, excess), axis=1) - chances / 2
    return np.array([np.interp([0.5, 0.05, 0.95], one, Z) for one in below]).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hosts", help="a table with ra, dec, DM, z and P(O|x)")
    parser.add_argument("--write", action="store_true", help="replace the shipped table")
    arguments = parser.parse_args()
    hosts = pd.read_csv(arguments.hosts).dropna(subset=["ra", "z"]).reset_index()
    hosts["excess"] = hosts.DM - sky.galactic_dm(*sky.galactic(hosts.ra.to_numpy(), hosts.dec.to_numpy()))[0]
    sure = ~(hosts["P(O|x)"] < SURE_HOST)
    fold = np.random.default_rng(0).permutation(len(hosts)) % FOLDS
    for held in (fold == number for number in range(FOLDS)):
        hosts.loc[held, ["median", "low", "high"]] = ranges(fit(hosts[sure & ~held]), hosts.excess[held]).T
    inside = hosts.z.between(hosts.low, hosts.high)
    print(
        f"cross-validated: {inside.sum()} of {len(hosts)} inside, median span {(hosts.high - hosts.low).median():.2f}"
    )
    print(f"{(hosts.z < hosts.low).sum()} below the range, {(hosts.z < hosts['median']).sum()} below the median")
    parameters = fit(hosts[sure])
    fitted = dict(zip(("host_log_dm", "host_log_width", "prior_slope", "prior_turn"), parameters, strict=True))
    print(fitted := {name: round(float(value), 2) for name, value in fitted.items()} | {"hosts": int(sure.sum())})
    if arguments.write:
        z, low, high = np.maximum.accumulate(ranges(parameters, EXCESS), axis=1).round(4).tolist()
        table = {"format_version": 1, **fitted, "dm_excess": EXCESS.tolist(), "z": z, "z_low": low, "z_high": high}
        TABLE.write_text(json.dumps(table) + "\n")


if __name__ == "__main__":
    main()
