"""The slowest timescale, in steps, by each Python peer of bench/slow-processes.R.

Usage: python slow-peers.py DATA COLUMNS, where DATA holds doubles row by row.
Prints each peer's timescale and seconds: TICA and a Markov model at lags 1 and 10, then kooplearn.
"""

import sys
import time

import numpy as np


def tica_then_markov_model(states, lag):
    from deeptime.clustering import KMeans
    from deeptime.decomposition import TICA
    from deeptime.markov.msm import MaximumLikelihoodMSM

    slow = TICA(lagtime=lag, var_cutoff=0.95).fit_fetch(states).transform(states)
    clusters = KMeans(100, max_iter=50, fixed_seed=1).fit_fetch(slow[::5]).transform(slow)
    return MaximumLikelihoodMSM(lagtime=lag).fit_fetch(clusters).timescales(1)[0]


def kooplearn_nystrom(states):
    from kooplearn.kernel import NystroemKernelRidge
    from scipy.spatial.distance import pdist

    width = np.median(pdist(states[:: len(states) // 500]))
    model = NystroemKernelRidge(
        n_components=10, kernel="rbf", gamma=0.5 / width**2, n_centers=600, random_state=0
    )
    return -1 / np.log(np.sort(np.abs(model.fit(states).eig()))[-2])


def main(path, columns):
    states = np.fromfile(path).reshape(-1, int(columns))
    states = (states - states.mean(axis=0)) / states.std(axis=0)
    peers = [lambda x, lag=lag: tica_then_markov_model(x, lag) for lag in (1, 10)]
    for peer in peers + [kooplearn_nystrom]:
        start = time.perf_counter()
        print(peer(states), time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
