"""Hard families as scientists meet them. The default was tuned on them.

Each truth is exact, or within 0.005 nats by quadrature or Monte Carlo from the known density.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special, stats

from benchmarks.sets.truths import (
    binned,
    fixed,
    listed,
    midpoints,
    of_correlations,
    of_signal,
    of_table,
    paired,
    zipf,
)

CASES = []
case = partial(listed, CASES)


def of_centres(centres, weights):
    """What a point shares with its centre, if standard Gaussian noise is added."""
    rng, means = fixed(0), []
    for _ in range(100):
        own = rng.choice(len(centres), 5000, p=weights)
        points = centres[own] + rng.normal(size=(5000, centres.shape[1]))
        logs = points @ centres.T - (centres**2).sum(1) / 2
        means.append(logs[np.arange(5000), own] - special.logsumexp(logs + np.log(weights), axis=1))
    return np.mean(means)


def of_covariance(covariance, split):
    blocks = covariance[:split, :split], covariance[split:, split:], covariance
    first, second, both = (np.linalg.slogdet(block)[1] for block in blocks)
    return (first + second - both) / 2


def blended(z, seed):
    """An invertible linear map, after which all columns are correlated."""
    size = z.shape[1]
    turn = np.linalg.qr(fixed(seed).normal(size=(size, size)))[0]
    return z @ turn + z.mean(1, keepdims=True) @ turn.mean(0, keepdims=True) * size / 2


# Redundant and constrained columns

SCALP = [0.85, 0.6, 0.3, 0, 0, 0, 0]


@case("Two electrode grids, re-referenced", 1200, of_correlations(SCALP))
def electrodes(rng, n):
    def montage(sources, seed):
        channels = 20 * np.c_[blended(sources, seed), np.zeros(n)]
        channels -= channels.mean(1, keepdims=True)
        return np.c_[channels, np.diff(channels[:, :4])].astype(np.float32)

    return tuple(map(montage, paired(rng, n, SCALP), (1, 2)))


SOIL = [0.8, 0.55, 0, 0]


@case("Mineral and microbial percentages", 800, of_correlations(SOIL))
def percentages(rng, n):
    ratios = map(blended, paired(rng, n, SOIL), (3, 4))
    return tuple(100 * special.softmax(np.c_[u, np.ones(n)], axis=1) for u in ratios)


BODY = [0.25, 0.65]


@case("Body size and blood pressure, with derived indices", 700, of_correlations(BODY))
def clinic(rng, n):
    (a, b), (c, d) = (side.T for side in paired(rng, n, BODY))
    height, weight = 1.7 + 0.09 * a, 75 * np.exp(0.1 * a + 0.16 * b)
    low, pulse = 80 + 6 * c + 7 * d, 45 * np.exp(0.2 * d)
    body = np.c_[height, weight, weight / height**2, np.sqrt(height * weight) / 6]
    return body, np.c_[low + pulse, low, pulse, low + pulse / 3]


@case("Unrelated time budgets, with subtotals", 400, 0)
def budgets(rng, n):
    days = 24 * rng.dirichlet([9, 6, 2, 1, 0.6], (2, n))
    return tuple(np.c_[day, day[:, 1:3].sum(1), day[:, 3:].sum(1)] for day in days)


# Labels, however they are coded

HABITATS, TRAITS = zipf(7, 0.8), 1.4 * fixed(5).normal(size=(7, 3))


@case("Habitat in scaled contrasts, against traits", 900, partial(of_centres, TRAITS, HABITATS))
def habitats(rng, n):
    habitat = rng.choice(7, n, p=HABITATS)
    contrasts = np.r_[np.eye(6), -np.ones((1, 6))] / np.sqrt(HABITATS[:6] + HABITATS[6])
    return contrasts[habitat], np.exp((TRAITS[habitat] + rng.normal(size=(n, 3))) / 3)


DISTRICTS, WEALTH = zipf(45, 0.7), fixed(6).normal(size=45)


@case("Postcode as a number, against income", 1500, partial(of_signal, WEALTH, 0.6, DISTRICTS))
def postcodes(rng, n):
    district = rng.choice(45, n, p=DISTRICTS)
    codes = 10_000 + fixed(7).choice(80_000, 45, replace=False)
    return codes[district], 30_000 * np.exp(0.4 * rng.normal(WEALTH[district], 0.6))


# Rare labels


def diagnosis_table():
    """A second coder agrees, picks another code of the same chapter, or guesses."""
    common, chapter = zipf(160, 1.1), np.arange(160) % 20
    nearby = np.equal.outer(chapter, chapter) * common
    second = 0.5 * np.eye(160) + 0.3 * nearby / nearby.sum(1, keepdims=True) + 0.2 * common
    return common[:, None] * second


@case("Two coders of 160 diagnoses", 900, lambda: of_table(diagnosis_table()))
def diagnoses(rng, n):
    first, second = np.divmod(rng.choice(160**2, n, p=diagnosis_table().ravel()), 160)
    return np.char.mod("D%03d", first), np.char.mod("D%03d", second)


@case("A disease in 2%, against 8 markers", 2500, partial(of_signal, np.r_[0, 3], 1, [0.98, 0.02]))
def screening(rng, n):
    is_ill, markers = rng.random(n) < 0.02, rng.normal(size=(n, 8))
    markers[:, 0] += 3 * is_ill
    return np.exp(blended(markers, 8) / 2), is_ill.astype(int)


@case("Rare species, unrelated to their collectors", 500, 0)
def museum(rng, n):
    species, collector = (rng.choice(count, n, p=zipf(count, 0.9)) for count in (400, 70))
    return np.char.mod("species %d", species), np.char.mod("collector %d", collector)


# Conditions that are hard to learn, or many


@case("Unrelated, given a triage rule on 18 measurements", 1200, 0)
def triage(rng, n):
    z = rng.normal(size=(n, 18))
    urgency = 2.0 * (z[:, :6].max(1) > 1.3) + 1.5 * (z[:, 6] * z[:, 7] > 0) + (z[:, 8] < z[:, 9])
    return np.exp(rng.normal(urgency, 0.7) / 2), rng.gamma(4, 1 + urgency), z


@case("Exposure and outcome, given 45 covariates", 500, of_correlations([0.55]))
def cohort(rng, n):
    z = rng.normal(size=(n, 45)) + 0.7 * rng.normal(size=(n, 3)) @ fixed(9).normal(size=(3, 45))
    z[:, 30:] = z[:, 30:] > 0.5
    effects = fixed(10).normal(0.1, 0.2, (45, 2))
    return *(np.hstack(paired(rng, n, [0.55])) + z @ effects).T, z


@case("Unrelated counts, given 300 wards of uneven size", 1000, 0)
def wards(rng, n):
    ward = rng.choice(300, n, p=zipf(300, 0.6))
    load = fixed(11).gamma(1.5, 4, 300)[ward]
    return rng.poisson(load), rng.poisson(1 + load / 2), np.char.mod("ward %d", ward)


@case("Two assays, given plate and dose", 700, of_correlations([0.7]))
def plates(rng, n):
    plate, dose = rng.integers(90, size=n), rng.uniform(0, 3, n)
    offset, gain = fixed(12).normal(size=(2, 90, 2))[:, plate]
    assays = 3 * offset + np.exp(gain / 3) * (np.hstack(paired(rng, n, [0.7])) + dose[:, None])
    return *assays.T, pd.DataFrame({"plate": np.char.mod("P%d", plate), "dose": dose})


@case("Unrelated, given the hour in 80 days of tides", 1500, 0)
def tides(rng, n):
    hour = rng.uniform(0, 80 * 24, n)
    level = np.cos(2 * np.pi * hour / 12.42) + 0.4 * np.cos(2 * np.pi * hour / 12)
    return rng.normal(level, 0.4), rng.normal(30 + 2 * level, 1), hour


def methylation_truth():
    def at(reads):
        chances = stats.binom.pmf(np.arange(reads + 1), reads, levels[:, None])
        return of_table(chances.T @ chances)

    levels = stats.beta(2, 3).ppf(midpoints(2000))
    return np.mean([at(reads) for reads in range(4, 41)])


@case("Methylated fractions, given the read count", 2000, methylation_truth)
def methylation(rng, n):
    reads, level = rng.integers(4, 41, n), rng.beta(2, 3, n)
    return *(rng.binomial(reads, level, (2, n)) / reads), reads


# Heaped and zero-inflated values

SMOKED = np.r_[0.55, 0.45 * binned(stats.gamma(2.5, scale=6).cdf(np.arange(1.5, 80)))]
RECALL = {1: 0.3, 5: 0.4, 10: 0.3}  # the step that people round up to, and their share


def smoking_truth():
    daily, reported = np.arange(81), np.zeros((81, 81))
    for step, share in RECALL.items():
        reported[daily, -(-daily // step) * step] += share
    measured = binned(special.ndtr((np.arange(0.3, 7, 0.02) - np.log1p(daily)[:, None]) / 0.4))
    return of_table(reported.T * SMOKED @ measured)


@case("Reported cigarettes, against a censored assay", 1500, smoking_truth)
def smoking(rng, n):
    daily, step = rng.choice(81, n, p=SMOKED), rng.choice(list(RECALL), n, p=[*RECALL.values()])
    return -(-daily // step) * step, 12 * np.exp(rng.normal(np.log1p(daily), 0.4).clip(0.3))


def rain_truth():
    storm = np.linspace(-6, 6, 1201)
    edges = 0.6 + np.sqrt(np.arange(1, 1000) / 40)
    tips = binned(special.ndtr((edges - storm[:, None]) / 0.3))
    return of_table(tips.T * stats.norm.pdf(storm) @ tips)


@case("Two tipping rain gauges", 2000, rain_truth)
def rain(rng, n):
    wetness = rng.normal(size=n) + 0.3 * rng.normal(size=(2, n)) - 0.6
    return tuple(np.floor(40 * wetness.clip(0) ** 2) / 5)


# Fine or periodic structure


def firing_rate(places):
    angles = 0.2 + np.pi / 3 * np.arange(3)
    waves = np.cos(28 * places @ [np.cos(angles), np.sin(angles)])
    return 0.6 * np.exp(0.9 * waves.sum(1))


def grid_cell_truth():
    places = np.stack(np.meshgrid(*[midpoints(300)] * 2), axis=-1).reshape(-1, 2)
    return of_table(stats.poisson.pmf(np.arange(40), firing_rate(places)[:, None]))


@case("A grid cell's spikes, against place", 2500, grid_cell_truth)
def grid_cell(rng, n):
    places = rng.random((n, 2))
    return places, rng.poisson(firing_rate(places))


def light_curve(phase):
    return np.sin(2 * np.pi * phase) + 0.45 * np.sin(4 * np.pi * phase + 0.6)


@case("A variable star over 45 periods", 900, lambda: of_signal(light_curve(midpoints(2000)), 0.2))
def star(rng, n):
    periods = rng.uniform(0, 45, n)
    return 2_460_000 + 5.37 * periods, 11 + 0.3 * rng.normal(light_curve(periods), 0.2)


# Thin curves


def acidity(added):
    return 7 + 0.55 * np.arcsinh(60 * (added - 0.45)) + 1.5 * added


@case("A titration", 350, lambda: of_signal(acidity(midpoints(4000)), 0.03))
def titration(rng, n):
    added = rng.random(n)
    return 50 * added, rng.normal(acidity(added), 0.03)


def magnetisation(field, direction):
    return np.tanh(2.5 * field - direction) + 0.1 * field


def hysteresis_truth():
    field, edges = 2 * midpoints(2000)[:, None] - 1, np.arange(-1.2, 1.2, 0.0012)
    branches = [special.ndtr((edges - magnetisation(field, way)) / 0.012) for way in (-1, 1)]
    return of_table(binned(np.mean(branches, axis=0)))


@case("A hysteresis loop", 1000, hysteresis_truth)
def hysteresis(rng, n):
    field = rng.uniform(-1, 1, n)
    return field, rng.normal(magnetisation(field, rng.choice([-1, 1], n)), 0.012)


def species_at(time):
    """A turns into B, and B into C."""
    first, second = np.exp(-4 * time), 2 * (np.exp(-2 * time) - np.exp(-4 * time))
    return np.c_[first, second, 1 - first - second]


def reaction_truth():
    return of_centres(species_at(midpoints(400)) / 0.015, np.full(400, 1 / 400))


@case("Three species of a reaction, against time", 600, reaction_truth)
def reaction(rng, n):
    time = rng.random(n)
    return 90 * time, rng.normal(species_at(time), 0.015)


# Interactions

ALLELES = np.array([0.25, 0.5, 0.25])


def epistasis(first, second):
    """Neither locus has an effect by itself."""
    return 1.0 * (first - 1) * (second - 1) + 0.8 * ((first == 1) != (second == 1))


def epistasis_truth():
    return of_signal(epistasis(*np.indices((3, 3))).ravel(), 0.5, np.outer(ALLELES, ALLELES))


@case("Two interacting loci among 14", 1500, epistasis_truth)
def loci(rng, n):
    genotypes = rng.binomial(2, 0.5, (n, 14))
    return genotypes, rng.normal(epistasis(genotypes[:, 3], genotypes[:, 10]), 0.5)


@case("Three coupled phases", 1200, np.log(2 * np.pi) - stats.vonmises(4).entropy())
def phases(rng, n):
    slow = rng.uniform(-np.pi, np.pi, (n, 2))
    return slow, np.angle(np.exp(1j * (slow.sum(1) + rng.vonmises(0, 4, n))))


def coupling(state):
    return 0.9 * np.tanh(2 * state)


def gating_truth():
    return of_correlations(coupling(special.ndtri(midpoints(10_000)))) / 10_000


@case("A coupling whose sign follows the condition", 1500, gating_truth)
def gating(rng, n):
    z = rng.normal(size=(n, 4))
    x, y = paired(rng, n, coupling(z[:, :3].sum(1, keepdims=True) / np.sqrt(3)))
    return x[:, 0] + z[:, 3], y[:, 0] + z[:, 0] / 2, z


# Small samples

DOSES = np.array([0, 1, 3, 10, 30])


@case("Five doses in 28 animals", 28, partial(of_signal, DOSES / (DOSES + 4), 0.2))
def animals(rng, n):
    dose = rng.choice(DOSES, n)
    return dose, 100 * rng.normal(dose / (dose + 4), 0.2)


PILOT = [0.85, 0.4, 0, 0]


@case("Four scores against four volumes, in 45 people", 45, of_correlations(PILOT))
def pilot(rng, n):
    scores, volumes = map(blended, paired(rng, n, PILOT), (13, 14))
    return 100 + 15 * scores, np.exp(volumes / 4)


@case("25 metabolites, unrelated to the group of 36 people", 36, 0)
def metabolites(rng, n):
    levels = np.exp(rng.normal(size=(n, 25)) + rng.normal(size=(n, 1)))
    return levels, rng.choice(["patient", "control"], n)


# Embeddings. Each map is injective, or else the whole is Gaussian.


def spectrum_loadings():
    """Four compounds with five peaks each, in two instruments, in units of the noise."""
    peaks = fixed(15).random((2, 4, 5, 1))
    bands = [
        np.sum(1 / (1 + ((midpoints(width) - centres) / 0.015) ** 2), axis=1)
        for width, centres in zip((400, 150), peaks, strict=True)
    ]
    return 0.55 * np.hstack(bands)


def spectra_truth():
    return of_covariance(spectrum_loadings().T @ spectrum_loadings() + np.eye(550), 400)


@case("Two noisy spectra of four compounds", 2500, spectra_truth, is_embedding=True)
def spectra(rng, n):
    absorbance = 0.5 + 0.05 * rng.normal(rng.normal(size=(n, 4)) @ spectrum_loadings())
    return 10 ** -absorbance[:, :400], absorbance[:, 400:]


def tuning_curves(z, cells, seed):
    preferred = 1.3 * fixed(seed).normal(size=(cells, z.shape[1]))
    return 20 * np.exp(-((z[:, None] - preferred) ** 2).sum(2) / 3)


AREAS = [0.9, 0.8, 0.5]


@case("Tuning curves in two brain areas", 2000, of_correlations(AREAS), is_embedding=True)
def areas(rng, n):
    return tuple(map(tuning_curves, paired(rng, n, AREAS), (90, 60), (16, 17)))


def encoded(z, width, seed):
    """Unit vectors. One fixed axis and some linear ones let z be read back."""
    rng, size = fixed(seed), z.shape[1]
    hidden = z @ rng.normal(size=(size, width - size - 1)) / np.sqrt(size)
    features = np.c_[np.full(len(z), 3), z, hidden * special.ndtr(hidden) / 3]
    features = features @ np.linalg.qr(rng.normal(size=(width, width)))[0]
    return (features / np.linalg.norm(features, axis=1, keepdims=True)).astype(np.float32)


CAPTIONS = [0.9, 0.85, 0.8, 0.7, 0.6, 0.5, 0.4, *[0] * 9]


@case("Unit vectors of images and captions", 3000, of_correlations(CAPTIONS), is_embedding=True)
def captions(rng, n):
    return tuple(map(encoded, paired(rng, n, CAPTIONS), (256, 192), (18, 19)))


CELL_TYPES, LOOKS = zipf(6, 0.6), 1.2 * fixed(20).normal(size=(6, 4))


def picture(looks):
    """A spot of 18 by 18 pixels, with a place, a size and a brightness."""
    across, down, size, light = looks.T[..., None]
    column, row = np.indices((18, 18)).reshape(2, -1) - 8.5
    distance = (column - across) ** 2 + (row - down) ** 2
    return np.exp(light / 5 - distance / (14 * np.exp(size / 4)))


@case("Pictures of six cell types", 2500, partial(of_centres, LOOKS, CELL_TYPES), is_embedding=True)
def cells(rng, n):
    kind = rng.choice(6, n, p=CELL_TYPES)
    return picture(rng.normal(LOOKS[kind])), kind


@case("Unrelated unit vectors", 2000, 0, is_embedding=True)
def strangers(rng, n):
    return tuple(encoded(rng.standard_t(5, (n, 10)), 64, seed) for seed in (21, 22))
