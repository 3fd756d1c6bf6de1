"""`python -m benchmarks.classes [ROWS]` times classification on generated tables, and checks its AUROC."""

import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

import explorer
from benchmarks.generated_sets import write_classes


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        gt, preds = write_classes(Path(folder), rows, "ab")
        true, scores = pd.read_csv(gt)["label"], pd.read_csv(preds["b"], index_col="image")

        def timed(label, work):
            start, cpu = time.perf_counter(), time.process_time()
            done = work()
            print(f"{label:<32}{time.perf_counter() - start:6.1f} s, CPU {time.process_time() - cpu:5.1f} s")
            return done

        print(f"{rows:,} rows, 3 classes, 2 methods")
        result = timed("Read and score 9 measures", lambda: explorer.evaluate(gt, preds, "classification"))
        timed("All 18 intervals", result.intervals)
        timed("Compare by AUROC", lambda: result.compare("auroc"))
        timed("Save", lambda: result.save(Path(folder, "result.zip")))
    print(
        f"AUROC less scikit-learn's: {result.summary['auroc'][1] - roc_auc_score(true, scores, multi_class='ovr'):.1e}"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
