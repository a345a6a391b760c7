"""Times one Python peer for bench/run.R.

Usage: python peers.py PEER DATA COLUMNS REPEATS, where DATA holds doubles row by row.
Prints the median seconds, the peak extra megabytes and the BLAS; exits with 3 if the peer is absent.
"""

import resource
import sys
import time

import numpy as np


def sklearn_gram(x):
    from sklearn.metrics.pairwise import rbf_kernel

    return lambda: rbf_kernel(x, gamma=1 / (2 * x.shape[1]))


def sklearn_ridge(data):
    from sklearn.kernel_ridge import KernelRidge

    x, y = np.ascontiguousarray(data[:, :-1]), data[:, -1]
    model = KernelRidge(kernel="rbf", gamma=1 / (2 * x.shape[1]), alpha=len(x) * 1e-4)
    return lambda: model.fit(x, y)


def kooplearn_exact(states):
    from kooplearn.kernel import KernelRidge

    # Principal components by ARPACK is the fastest of its exact solvers.
    model = KernelRidge(
        n_components=25,
        reduced_rank=False,
        kernel="rbf",
        gamma=1 / 3,
        alpha=1e-6,
        eigen_solver="arpack",
    )
    return lambda: model.fit(states).eig()


HELD_OUT = 2000


def kooplearn_nystrom(states, rank=25):
    from kooplearn.kernel import NystroemKernelRidge

    # Principal components are quicker than its default, reduced rank.
    model = NystroemKernelRidge(
        n_components=rank,
        reduced_rank=False,
        kernel="rbf",
        gamma=1 / 3,
        alpha=1e-6,
        n_centers=300,
        random_state=0,
    )

    def run():
        return model.fit(states[:-HELD_OUT]).eig()

    run.remark = lambda: f"held-out risk {model.risk(states[-HELD_OUT:]):.1e}"
    return run


def kooplearn_nystrom_full(states):
    return kooplearn_nystrom(states, rank=300)


def deeptime_edmd(states):
    from deeptime.decomposition import KernelEDMD
    from deeptime.kernels import GaussianKernel

    model = KernelEDMD(GaussianKernel(np.sqrt(1.5)), epsilon=(len(states) - 1) * 1e-6, n_eigs=10)
    return lambda: model.fit((states[:-1], states[1:])).fetch_model()


def peak_megabytes():
    per_megabyte = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / per_megabyte


def main(peer, path, columns, repeats):
    peers = (sklearn_gram, sklearn_ridge, kooplearn_exact, deeptime_edmd)
    peers += (kooplearn_nystrom, kooplearn_nystrom_full)
    try:
        from threadpoolctl import threadpool_info

        run = {f.__name__: f for f in peers}[peer](np.fromfile(path).reshape(-1, int(columns)))
    except ImportError:
        sys.exit(3)
    before = peak_megabytes()
    seconds = []
    for _ in range(int(repeats)):
        start = time.perf_counter()
        result = run()
        seconds.append(time.perf_counter() - start)
        del result
    blas = next(pool for pool in threadpool_info() if pool["user_api"] == "blas")
    print(np.median(seconds), peak_megabytes() - before, sep="\n")
    remark = run.remark() if hasattr(run, "remark") else ""
    print(blas["internal_api"], blas["version"], blas.get("architecture", ""), remark)


if __name__ == "__main__":
    main(*sys.argv[1:])
