"""How well pairs rank a network's true links: `python -m benchmarks.networks TABLE EDGES`.

Both are CSV files. The first two columns of EDGES name linked columns of TABLE.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import mutuality as mu
from benchmarks.report import print_table


def main(table_path, edges_path):
    table, edges = pd.read_csv(table_path), pd.read_csv(edges_path)
    first, second = (table.columns.get_indexer(edges.iloc[:, end]) for end in (0, 1))
    linked = np.zeros((table.shape[1],) * 2, bool)
    linked[first, second] = linked[second, first] = True
    pairs = np.triu_indices(len(linked), 1)
    scores = {"default": mu.pairwise(table).values, "Spearman": abs(table.corr("spearman").values)}
    print_table(
        ["Ranked by", "Average precision"],
        [
            [name, f"{average_precision_score(linked[pairs], score[pairs]):.3f}"]
            for name, score in scores.items()
        ],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
