import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit

from arena.base.arrays import fourier_features, main_directions, random_frequencies, squared_distances
from arena.evaluator import preference_gp
from arena.evaluator.preference_gp import Blocks, Prior


def problem(prompts, size, votes, weights):
    random = np.random.default_rng(0)
    rows = np.arange(prompts * size).reshape(prompts, size)
    features = random.standard_normal((rows.size, len(weights)))
    prompt, first = random.integers(prompts, size=votes), random.integers(size, size=votes)
    a, b = rows[prompt, first], rows[prompt, (first + random.integers(1, size, votes)) % size]
    share = (random.random(votes) < expit((features[a] - features[b]) @ weights)).astype(float)
    points = random.standard_normal((prompts, size, 3))
    kernels = np.array([[np.exp(-squared_distances(each, each) / 3) for each in points]])
    return features, Blocks(rows, kernels), a, b, share


def test_the_block_solve_finds_the_mode_of_the_whole_gaussian_process():
    features, block, a, b, share = problem(4, 5, 60, np.array([1.0, -0.5]))
    halves = [Blocks(block.rows[:1], block.kernels[:, :1]), Blocks(block.rows[1:], block.kernels[:, 1:])]
    fitted = preference_gp.fit(features, halves, a, b, share, Prior(np.array([0, 0]), np.ones(1), np.ones(1)))

    local = fitted.prior.local_variances[0] * block_diag(*block.kernels[0])
    root = np.linalg.cholesky(fitted.prior.variances[0] * features @ features.T + local)

    def loss(white):
        lead = (root @ white)[a] - (root @ white)[b]
        return (np.logaddexp(0, lead) - share * lead).sum() + white @ white / 2

    mode = root @ minimize(loss, np.zeros(len(root))).x
    assert features @ fitted.weights + local @ fitted.dual_weights == pytest.approx(mode, abs=1e-3)


def test_kernel_weights_rise_for_features_that_matter_and_fall_for_the_rest():
    features, block, a, b, share = problem(60, 5, 2000, np.repeat([0.6, 0.0], 10))
    start = Prior(np.repeat([0, 1], 10), np.full(2, 0.05), np.ones(1))
    prior = preference_gp.fit(features, [block], a, b, share, start).prior
    assert prior.variances[0] > 0.2
    assert prior.variances[1] < 0.05
    assert prior.local_variances[0] < 0.5


def test_one_sided_votes_leave_the_scores_finite():
    features, block, a, b, _ = problem(3, 4, 20_000, np.ones(1))
    share = (features[a, 0] > features[b, 0]).astype(float)
    fitted = preference_gp.fit(features, [block], a, b, share, Prior(np.array([0]), np.ones(1), np.ones(1)))
    assert 0 < fitted.weights[0] < 100


def test_fourier_features_come_close_to_a_gaussian_kernel():
    values = np.random.default_rng(0).standard_normal((6, 4))
    features = fourier_features(values, random_frequencies(4, 5000))
    assert features @ features.T == pytest.approx(np.exp(-squared_distances(values, values) / 8), abs=0.04)


def test_main_directions_keep_rows_of_low_rank_whole():
    random = np.random.default_rng(0)
    rows = (random.standard_normal((50, 3)) @ random.standard_normal((3, 40))).astype(np.float32)
    projected = rows @ main_directions(rows, 8)
    assert projected @ projected.T == pytest.approx(rows @ rows.T, abs=0.1)
