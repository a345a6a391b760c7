"""Quantiles by gradient boosting, for bench/boosting.R.

    python bench/boosting.py catboost|lightgbm THREADS TRAIN.csv TEST.csv OUT.csv

The response is the column `y`, and text columns are categories. It prints the seconds that fitting
took.
"""
import sys
import time

import numpy as np
import pandas as pd

LEVELS = np.arange(1, 20) / 20


def fit_catboost(x, y, threads):
    """The default regression for the location, and the uncertainty model for the scale. That one
    stops early on the last fifth of the rows, whose standardised errors give the shape."""
    from catboost import CatBoostRegressor

    common = dict(thread_count=threads, verbose=False, allow_writing_files=False,
                  cat_features=list(x.select_dtypes("category")))
    location = CatBoostRegressor(**common).fit(x, y)
    cut = len(y) * 4 // 5
    scale = CatBoostRegressor(loss_function="RMSEWithUncertainty", iterations=1500,
                              learning_rate=0.05, early_stopping_rounds=50, **common)
    scale.fit(x[:cut], y[:cut], eval_set=(x[cut:], y[cut:]))
    mean, variance = scale.predict(x[cut:]).T
    shape = np.quantile((y[cut:] - mean) / np.sqrt(variance), LEVELS)
    return lambda new: (location.predict(new)[:, None] +
                        np.outer(np.sqrt(scale.predict(new)[:, 1]), shape))


def fit_lightgbm(x, y, threads):
    import lightgbm

    data = lightgbm.Dataset(x, y, params=dict(verbose=-1))
    fits = [lightgbm.train(dict(objective="quantile", alpha=level, num_threads=threads, verbose=-1),
                           data) for level in LEVELS]
    return lambda new: np.sort(np.column_stack([fit.predict(new) for fit in fits]), axis=1)


def main(peer, threads, train_path, test_path, out_path):
    __import__(peer)  # Loading is not timed.
    train, test = (pd.read_csv(path, keep_default_na=False) for path in (train_path, test_path))
    for name in train.select_dtypes(exclude="number"):
        train[name] = train[name].astype("category")
        test[name] = test[name].astype(train[name].dtype)
    fit = dict(catboost=fit_catboost, lightgbm=fit_lightgbm)[peer]
    start = time.perf_counter()
    predict = fit(train.drop(columns="y"), train["y"].to_numpy(float), int(threads))
    print(time.perf_counter() - start)
    np.savetxt(out_path, predict(test.drop(columns="y")), delimiter=",")


if __name__ == "__main__":
    main(*sys.argv[1:])
