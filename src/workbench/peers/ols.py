"""Usage: python3 ols.py FILE RUNS. As lm.R, for statsmodels."""

import statistics
import sys
import time

import pandas as pd
from statsmodels.regression.linear_model import OLS

started = time.perf_counter()
rows = pd.read_csv(sys.argv[1], header=None, dtype=float).to_numpy()
reading = time.perf_counter() - started
label = rows[:, 0].copy()
rows[:, 0] = 1

seconds = []
for _ in range(int(sys.argv[2])):
    started = time.perf_counter()
    coefficients = OLS(label, rows).fit().params
    seconds.append(time.perf_counter() - started)
print(reading, statistics.median(seconds), *coefficients)
