"""Hard families for the final figures. Whoever tunes the default should not read on.

They share no generator with the other sets. Each truth is exact, or within 0.002 nats by
quadrature. Once a result here has guided a change, this is a tuning set, and the final figures
need a new one.
"""

import itertools
from functools import partial

import numpy as np
import pandas as pd
from scipy import interpolate, special, stats
from scipy.spatial.transform import Rotation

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

NORMAL_GRID = np.linspace(-6, 6, 601)
NORMAL_WEIGHTS = special.softmax(-(NORMAL_GRID**2) / 2)


def blurred(means, spread, edges):
    """For each mean, the chances between the edges once Gaussian noise is added."""
    return binned(special.ndtr((edges - means[..., None]) / spread))


def cells_of(rng, n, joint):
    """The row and the column of each of n draws from a table."""
    return np.divmod(rng.choice(joint.size, n, p=joint.ravel() / joint.sum()), joint.shape[1])


# Redundant and constrained columns

PLAY = 0.25  # of the joint between two sensors


def orientation_truth():
    """The joint's quaternion is an angular Gaussian, and each sensor's is uniform."""
    mean_log = stats.beta(0.5, 1.5).expect(lambda b: np.log(PLAY**2 + (1 - PLAY**2) * b))
    return 2 * mean_log - 3 * np.log(PLAY)


@case("Two orientations, as a matrix and a quaternion", 1500, orientation_truth)
def orientations(rng, n):
    first = Rotation.from_quat(rng.normal(size=(n, 4)))
    second = first * Rotation.from_quat(rng.normal(0, [PLAY, PLAY, PLAY, 1], (n, 4)))
    return first.as_matrix().reshape(n, 9), second.as_quat(canonical=True)


RANKINGS = np.array(list(itertools.permutations(range(1, 6))))


def ranking_table():
    """Mallows's model: each pair of wines that the tasters order differently costs alike."""
    orders = np.sign(RANKINGS[:, :, None] - RANKINGS[:, None]).reshape(120, -1)
    return np.exp(-0.8 * (orders[:, None] != orders).sum(2) / 2)


@case("Two tasters' ranks of five wines", 800, lambda: of_table(ranking_table()))
def tasters(rng, n):
    return tuple(RANKINGS[index] for index in cells_of(rng, n, ranking_table()))


def bone_density(life):
    return 3.2 * life**0.6 * np.exp(-2 * life)


@case(
    "Age, birth year and a spline basis, against bone density",
    600,
    lambda: of_signal(bone_density(midpoints(2000)), 0.08),
)
def splines(rng, n):
    life, knots = rng.random(n), np.r_[0, 0, 0, np.linspace(0, 1, 6), 1, 1, 1]
    basis = interpolate.BSpline.design_matrix(life, knots, 3).toarray()
    return np.c_[5 + 80 * life, 2015 - 80 * life, basis], rng.normal(bone_density(life), 0.08)


# Labels, however they are coded

GENERA = fixed(101).permutation(zipf(60, 0.8))
LOG_MASS = sum(np.repeat(fixed(102 + k).normal(0, 0.8, 60 // k), k) for k in (1, 4, 12))


@case("Order, family and genus, against body mass", 700, partial(of_signal, LOG_MASS, 0.5, GENERA))
def taxonomy(rng, n):
    genus = rng.choice(60, n, p=GENERA)
    ranks = {
        "order": np.char.mod("order %d", genus // 12),
        "family": pd.Categorical(genus // 4),
        "genus": fixed(103).choice(9000, 60, replace=False)[genus],
    }
    return pd.DataFrame(ranks), 40 * np.exp(rng.normal(LOG_MASS[genus], 0.5))


def symptom_table():
    """Eight symptoms, each ticked by itself at a rate that the illness sets."""
    ticked = np.arange(256)[:, None, None] >> np.arange(8) & 1
    return stats.bernoulli.pmf(ticked, fixed(104).beta(0.8, 1.2, (5, 8))).prod(2) * zipf(5, 0.7)


@case(
    "Symptoms packed in an integer, against a decimal code", 1000, lambda: of_table(symptom_table())
)
def symptoms(rng, n):
    mask, illness = cells_of(rng, n, symptom_table())
    return mask, np.array([487.1, 466.0, 34.0, 493.9, 482.9])[illness]


REPEATS = zipf(9, 0.6)
GENOTYPES = np.array([f"{140 + 4 * min(pair)}/{140 + 4 * max(pair)}" for pair in np.ndindex(9, 9)])


def inheritance_truth():
    """The mother hands on one allele and keeps the other, and the father gives a third."""
    handed, kept, given = np.indices((9, 9, 9))
    codes, joint = np.unique(GENOTYPES, return_inverse=True)[1].reshape(9, 9), np.zeros((45, 45))
    chances = REPEATS[handed] * REPEATS[kept] * REPEATS[given]
    np.add.at(joint, (codes[handed, kept], codes[handed, given]), chances)
    return of_table(joint)


@case("A mother's and a child's genotype, as text", 600, inheritance_truth)
def inheritance(rng, n):
    handed, kept, given = rng.choice(9, (3, n), p=REPEATS)
    return GENOTYPES[9 * handed + kept], GENOTYPES[9 * handed + given]


# Conditions that are hard to learn


@case("Unrelated species, given the place in a patchy landscape", 1500, 0)
def landscape(rng, n):
    place, ponds = rng.random((n, 2)), fixed(105).random((35, 2))
    wetness = np.exp(-np.linalg.norm(place[:, None] - ponds, axis=2).min(1) / 0.07)
    frogs, rushes = rng.poisson(14 * wetness), 100 * rng.beta(0.5 + 8 * wetness, 4)
    return frogs, rushes, [46.2, 7.1] + 0.3 * place


@case("Unrelated crops, given 26 weeks of temperature", 900, 0)
def crops(rng, n):
    weeks = np.arange(26)
    memory = 16 * 0.6 ** np.abs(weeks[:, None] - weeks)
    weather = rng.multivariate_normal(8 + 15 * np.sin(weeks / 8), memory, n, method="cholesky")
    stress = (weather - 25).clip(0).sum(1) / 6 + 1.5 * (weather[:, 2:6].min(1) < 7)
    return rng.normal(9 - stress, 0.8), rng.gamma(12, np.exp(-stress / 4)), weather


@case("Two promoter readouts, given nine bases", 1500, of_correlations([0.5]))
def promoters(rng, n):
    bases = rng.choice(list("ACGT"), (n, 9))
    boxes = ((bases[:, :-1] == "T") & (bases[:, 1:] == "A")).sum(1, keepdims=True)
    strength = 1.6 * boxes - 0.4 * np.isin(bases, ["G", "C"]).sum(1, keepdims=True)
    return *np.exp2(np.hstack(paired(rng, n, [0.5])) + strength * [1, 0.8]).T, bases


@case("Gaze and pupil, given crossed readers and words", 1200, of_correlations([0.45]))
def reading(rng, n):
    reader, word = rng.integers(40, size=n), rng.choice(120, n, p=zipf(120, 0.5))
    levels = fixed(106).normal(size=(160, 2)) @ [[1.2, 0.9], [0, 0.7]]
    gaze, pupil = (np.hstack(paired(rng, n, [0.45])) + levels[reader] + levels[40 + word]).T
    given = pd.DataFrame({"reader": 101 + reader, "word": np.char.mod("w%d", word)})
    return 120 + 100 * np.exp(gaze / 4), 4 + pupil / 5, given


@case("Two pollutants, given the five sensors that they drive", 1000, of_correlations([1 / 1.36]))
def collider(rng, n):
    """The first sensor reads their sum with a variance of 0.36. The rest tell nothing more."""
    first, second, heat, damp = rng.normal(size=(4, n))
    load = rng.normal(first + second, 0.6)
    drifting = rng.normal([np.tanh(load) * (2 + damp / 2), load * heat], 0.3)
    sensors = np.c_[np.exp(load / 3 + np.sin(heat)), *drifting, heat, special.expit(damp)]
    return np.exp(first / 2), 40 + 8 * second, sensors


# Ties, heaps and censoring

DROPOUT, MONTHS = 0.008, 60


def hazard(marker):
    return 0.012 * np.exp(1.2 * marker)


def survival_truth():
    rate = hazard(NORMAL_GRID)[:, None]
    ended = binned(-np.expm1(-(rate + DROPOUT) * np.arange(1, MONTHS + 1)))
    died = ended[:, :-1] * rate / (rate + DROPOUT)
    censored = ended[:, :-1] - died
    censored[:, -1] += ended[:, -1]
    return of_table(NORMAL_WEIGHTS[:, None] * np.c_[died, censored])


@case("A marker, against months survived and an event flag", 900, survival_truth)
def survival(rng, n):
    marker = rng.normal(size=n)
    death, exit_ = (
        rng.exponential(1 / hazard(marker)),
        rng.exponential(1 / DROPOUT, n).clip(0, MONTHS),
    )
    return np.exp(marker), np.c_[np.ceil(np.minimum(death, exit_)), death < exit_]


def resistance(strain):
    """On a log2 scale. Most strains are wild, and the rest far more resistant."""
    return -1.5 + 0.6 * strain + 5 * special.expit(6 * (strain - 0.6))


def susceptibility_truth():
    level = resistance(NORMAL_GRID)
    dilutions, zones = (
        blurred(level, 0.5, np.arange(-2, 4)),
        blurred(22 - 4 * level, 2, np.arange(6.5, 60)),
    )
    return of_table(dilutions.T * NORMAL_WEIGHTS @ zones)


@case("Twofold dilutions, against inhibition zones in whole millimetres", 400, susceptibility_truth)
def susceptibility(rng, n):
    level = resistance(rng.normal(size=n))
    dilution = np.exp2(np.ceil(rng.normal(level, 0.5)).clip(-2, 4))
    return dilution, rng.normal(22 - 4 * level, 2).round().clip(6)


@case("Gaps filled with the median and with -999", 1000, 0.7 * 0.8 * of_correlations([0.9]))
def filled(rng, n):
    """Gaps fall at random, so only the complete rows share anything."""
    insulin, glucose = np.hstack(paired(rng, n, [0.9])).T
    insulin = np.where(rng.random(n) < 0.3, 60, 60 * np.exp(insulin / 2))
    return insulin, np.where(rng.random(n) < 0.2, -999, 100 + 12 * glucose)


# Thin curves

CHARGES = np.array([0.15, 0.5, 0.25, 0.1])


def log_drift(size, charge):
    return (0.5 + 0.1 * charge) * size - 0.22 * np.log(charge)


def mobility_truth():
    means = log_drift(1.5 * midpoints(1000), np.arange(1, 5)[:, None])
    return of_table(np.tensordot(CHARGES, blurred(means, 0.008, np.arange(-0.4, 1.1, 0.0008)), 1))


@case("Ion mobility, in four crossing charge states", 1200, mobility_truth)
def mobility(rng, n):
    size, charge = rng.uniform(0, 1.5, n), 1 + rng.choice(4, n, p=CHARGES)
    return 350 * np.exp(size), 20 * np.exp(rng.normal(log_drift(size, charge), 0.008))


def joint_angles(stride):
    """Of the hip and the knee, in degrees."""
    turn = 2 * np.pi * stride
    bends = 55 * np.exp(4 * (np.cos(turn - 4.6) - 1)) + 16 * np.exp(7 * (np.cos(turn - 0.9) - 1))
    return np.array([10 + 22 * np.cos(turn) - 4 * np.cos(2 * turn + 0.5), bends])


def gait_truth():
    hip, knee = blurred(joint_angles(midpoints(2000)), 0.6, np.arange(-22, 62, 0.05))
    return of_table(hip.T @ knee)


@case("Hip against knee over the stride, both with noise", 700, gait_truth)
def gait(rng, n):
    return tuple(rng.normal(joint_angles(rng.random(n)), 0.6))


# Interactions

COLOURS = np.array(["red", "green", "blue", "yellow", "white", "purple"])
DELAYS = np.array([0, 0.7, 2.4, 0.7])  # a match, then a clash: each unwarned and warned


def stroop_truth():
    return of_signal(DELAYS, 0.6, [1 / 12, 1 / 12, 5 / 12, 5 / 12])


@case("Reaction time, by whether word and ink match", 800, stroop_truth)
def stroop(rng, n):
    word, ink, before = rng.choice(COLOURS, (3, n))
    is_warned = rng.random(n) < 0.5
    trial = {"word": word, "ink": ink, "before": before, "warned": is_warned}
    trial |= {"pause": rng.uniform(0.5, 2, n), "font": rng.choice([12, 18, 24], n)}
    delay = rng.normal(DELAYS[2 * (word != ink) + is_warned], 0.6)
    return pd.DataFrame(trial), 250 + 200 * np.exp(delay / 3)


def contact_chance(distance):
    return special.expit(5 * (1.5 - distance))


def contact_truth():
    distance = stats.chi(3, scale=np.sqrt(2)).ppf(midpoints(20_000))
    return of_table(np.c_[contact_chance(distance), 1 - contact_chance(distance)])


@case("A contact, against the places of two molecules", 2000, contact_truth)
def contacts(rng, n):
    first, second = rng.normal(size=(2, n, 3))
    is_touching = rng.random(n) < contact_chance(np.linalg.norm(first - second, axis=1))
    return np.c_[first, second], is_touching


# Small samples

OUTCOMES = np.array([[0.35, 0.35, 0.2, 0.1], [0.05, 0.1, 0.3, 0.55]])


@case("Two arms and four grades, in 32 patients", 32, of_table(OUTCOMES))
def trial(rng, n):
    arm, grade = cells_of(rng, n, OUTCOMES)
    grades = pd.Categorical.from_codes(grade, ["worse", "same", "better", "cured"], ordered=True)
    return np.array(["placebo", "drug"])[arm], pd.Series(grades)


@case(
    "Root mass and whole mass of 22 seedlings",
    22,
    stats.gamma(5).entropy() - stats.gamma(1.5).entropy(),
)
def seedlings(rng, n):
    root = rng.gamma(3.5, size=n)
    return root, root + rng.gamma(1.5, size=n)


# Embeddings

PROGRAMS = np.array([0.9, 0.7, 0.6, 0.4])  # the spread of each one's log activity
DEPTHS = 60, 25  # a program's typical count of transcripts and of proteins


def activity_at(factor, spread):
    return np.exp(2 * spread * np.tanh(factor / 2))


def programs_truth():
    """Each column belongs to one program, whose total count tells all that its columns do."""

    def of_program(spread):
        activity = activity_at(NORMAL_GRID[:, None], spread)
        first, second = (binned(special.pdtr(np.arange(500), d * activity)) for d in DEPTHS)
        return of_table(first.T * NORMAL_WEIGHTS @ second)

    return sum(map(of_program, PROGRAMS))


@case("Counts of 800 transcripts and 32 proteins", 2500, programs_truth, is_embedding=True)
def programs(rng, n):
    activity = activity_at(rng.normal(size=(n, 4)), PROGRAMS)

    def counts(depth, width):
        shares = fixed(width).dirichlet(np.ones(width // 4), 4)
        return rng.poisson(depth * activity[:, :, None] * shares).reshape(n, width)

    return tuple(map(counts, DEPTHS, (800, 32)))


BENDS = [0.92, 0.8, 0.65, 0, 0]


@case("A worm's outline, against a sparse code", 2000, of_correlations(BENDS), is_embedding=True)
def worm(rng, n):
    """Both maps are injective: the segments' headings, and the active units, give the factors."""
    bends, drive = paired(rng, n, BENDS)
    heading = 0.5 * bends @ np.cos(np.pi * np.outer(np.arange(1, 6), midpoints(48)))
    outline = np.exp(1j * heading).cumsum(1)
    outline -= outline.mean(1, keepdims=True)
    units = drive @ fixed(107).normal(size=(5, 300)) - fixed(108).normal(2, 1.5, 300)
    return np.c_[outline.real, outline.imag], units.clip(0)


JOURNALS, WORDS = zipf(5, 0.5), 60
TOPICS = np.array([[6, 1, 1, 1], [1, 5, 2, 0.5], [1, 1, 6, 2], [2, 0.5, 1, 5], [4, 4, 4, 4]])


def abstracts_truth():
    """Each word belongs to one topic, so the topics' counts tell all that the words do."""
    counts = np.array(
        [(*c, WORDS - sum(c)) for c in np.ndindex(*[WORDS + 1] * 3) if sum(c) <= WORDS]
    )
    return of_table(stats.dirichlet_multinomial.pmf(counts[:, None], TOPICS, WORDS) * JOURNALS)


@case("Weights of 1,000 words, against the journal", 3000, abstracts_truth, is_embedding=True)
def abstracts(rng, n):
    journal, usage = rng.choice(5, n, p=JOURNALS), zipf(250, 1)
    topics = rng.gamma(TOPICS[journal])
    counts = rng.multinomial(rng.multinomial(WORDS, topics / topics.sum(1, keepdims=True)), usage)
    return (np.log1p(counts) * -np.log(usage)).reshape(n, 1000), np.char.mod("journal %d", journal)


RHYTHMS = np.array([[3, 0.5, 1], [0.5, 3, 1], [0.7, 0.7, 3]])  # each task's spread of three sources
LEADS = fixed(109).normal(size=(13, 64)) / 2  # of those sources, and of ten that ignore the task


def imagery_truth():
    """The sources' generalised least-squares estimates tell all that the channels do."""
    background = LEADS[3:].T @ LEADS[3:] + np.eye(64)
    error = np.linalg.inv(LEADS[:3] @ np.linalg.solve(background, LEADS[:3].T))
    grid = np.stack(np.meshgrid(*[np.linspace(-15, 15, 121)] * 3), axis=-1).reshape(-1, 3)
    laws = [stats.multivariate_normal(cov=np.diag(spreads**2) + error) for spreads in RHYTHMS]
    return of_table(np.array([law.pdf(grid) for law in laws]))


@case(
    "64 channels, against a task that changes only their power",
    2500,
    imagery_truth,
    is_embedding=True,
)
def imagery(rng, n):
    task, sources = rng.integers(3, size=n), rng.normal(size=(n, 13))
    sources[:, :3] *= RHYTHMS[task]
    return rng.normal(sources @ LEADS), task
