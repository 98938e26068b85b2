"""How metrics are named and written. One that is not listed goes by its column's name."""

SET_SIZE = "set_size"

AT_CUTOFFS = {"precision": "Precision", "recall": "Recall", "f1": "F1", "ndcg": "NDCG"}
ACCURACY = AT_CUTOFFS | {"rr": "RR", "ap": "AP", "auc": "AUC"}
FAIRNESS = {
    "min_ndcg": "Worst member's NDCG",
    "min_recall": "Worst member's recall",
    "minmax_ndcg": "Min/max NDCG",
    "minmax_recall": "Min/max recall",
    "zero_recall": "Members with no hit",
}
_TITLES = ACCURACY | FAIRNESS | {SET_SIZE: "Calibrated set size"}
_LOWER_IS_BETTER = {"zero_recall", SET_SIZE}


def family(metric: str) -> str:
    return metric.partition("@")[0]


def title(metric: str) -> str:
    """
    >>> title("ndcg@10"), title("novelty@5")
    ('NDCG@10', 'novelty@5')
    """
    name, at, cutoff = metric.partition("@")
    return _TITLES.get(name, name) + at + cutoff


def lower_is_better(metric: str) -> bool:
    return family(metric) in _LOWER_IS_BETTER


def number_format(metric: str) -> str:
    return ",.1f" if metric == SET_SIZE else ".3f"
