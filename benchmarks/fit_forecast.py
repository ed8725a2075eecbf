"""Fits the network in `gain/forecast.npz`: `python -m benchmarks.fit_forecast`, about six minutes.

Run it after any change to the features, to `Solidity` or to `Sight`. No sample has a label of its
own. What is fitted are the sums that the planner uses: each view's gain, and the coverage.
"""

from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
from tqdm import tqdm

from active_perception_ros.arrays import Array
from active_perception_ros.gain import forecast
from active_perception_ros.gain.sight import FULLY
from benchmarks.forecast_data import Example, examples

SHAPES = 320
_HIDDEN = (24, 24)
_STEPS, _BATCH, _RATE, _DECAY = 6000, 32, 0.01, 0.02
_COVERAGE_WEIGHT = 10


def fit(found: list[Example]) -> list[Array]:
    """By AdamW. Returns the layers, each with its biases as a last row."""
    data = Example(*(np.array(column) for column in zip(*found, strict=True)))
    mean, spread = data.features.mean(axis=(0, 1)), data.features.std(axis=(0, 1)) + 1e-3
    data = data._replace(features=(data.features - mean) / spread)
    random = np.random.default_rng(0)
    sizes = pairwise([len(mean), *_HIDDEN, 1])
    layers = [
        random.normal(0, inputs**-0.5, (inputs + 1, outputs)).astype(np.float32)
        for inputs, outputs in sizes
    ]
    layers[-1][:] = 0  # start from the geometry alone
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
    for step in tqdm(range(1, _STEPS + 1), "Fitting"):
        batch = random.integers(len(found), size=_BATCH)
        gradients = _gradients(layers, Example(*(column[batch] for column in data)))
        rate = _RATE * min(step / 300, 1 - step / _STEPS)
        for layer, gradient, (first, second) in zip(layers, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            layer -= rate * (first / (np.sqrt(second / (1 - 0.99**step)) + 1e-8) + _DECAY * layer)
    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return layers


def _gradients(layers: list[Array], batch: Example) -> list[Array]:
    """Of a Poisson loss on gains and a Huber loss on coverage, both strictest near the end."""
    inputs = [batch.features.reshape(-1, batch.features.shape[-1])]
    for layer in layers[:-1]:
        inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
    logs = (inputs[-1] @ layers[-1][:-1] + layers[-1][-1]).reshape(_BATCH, -1)
    clipped = logs.clip(*forecast.LOG_CORRECTION_RANGE)
    areas, seen = batch.area[:, None] * np.exp(clipped), batch.seen / np.float32(FULLY)
    gains, visible = np.einsum("bvt,bt->bv", seen, areas.astype(np.float32)), seen.max(axis=1)
    coverage = 1 / (1 + (visible * areas).sum(axis=1))

    scale = (batch.gains.mean(axis=1, keepdims=True) + 0.0003) * gains.shape[1]
    by_gain = ((gains - batch.gains) / (gains + 1e-5) / scale).astype(np.float32)
    by_coverage = ((coverage - batch.coverage) / 0.02).clip(-1, 1) / np.sqrt(1.02 - batch.coverage)
    by_area = (
        np.einsum("bvt,bv->bt", seen, by_gain)
        - _COVERAGE_WEIGHT * (by_coverage * coverage**2)[:, None] * visible
    )
    by_log = by_area * areas
    by_log *= by_log * (logs - clipped) >= 0  # past a limit, only a pull back counts
    by_log /= np.maximum(abs(by_log).sum(axis=1, keepdims=True) / 5, 1)  # no one scan dominates

    gradients, upstream = [], by_log.reshape(-1, 1).astype(np.float32) / _BATCH
    for layer, values in zip(layers[::-1], inputs[::-1], strict=True):
        gradients.append(np.vstack([values.T @ upstream, upstream.sum(axis=0)]))
        upstream = upstream @ layer[:-1].T * (values > 0)
    return gradients[::-1]


def save(layers: list[Array]) -> None:
    np.savez(Path(forecast.__file__).with_suffix(".npz"), *layers)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        scans = list(tqdm(pool.map(examples, range(SHAPES)), "Scanning shapes", SHAPES))
    save(fit([example for scan in scans for example in scan]))
