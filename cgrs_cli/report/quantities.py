"""How a column such as `ndcg@10` is named, compared and written."""

from cgrs_cli.evaluation.metrics import METRICS, Metric

SET_SIZE = "set_size"
"""The size of the calibrated sets at the ε in focus, which is compared as if it were a metric."""


def family(metric: str) -> str:
    return metric.partition("@")[0]


def _entry(metric: str) -> Metric:
    """A metric that this release does not know goes by its column's name."""
    if metric == SET_SIZE:
        return Metric("Calibrated set size", "exposure", lambda _: None, "lower")
    name = family(metric)
    return METRICS.get(name) or Metric(name, "exposure", lambda _: None, "neither")


def title(metric: str) -> str:
    """
    >>> title("ndcg@10"), title("novelty@5")
    ('NDCG@10', 'novelty@5')
    """
    return _entry(metric).title + metric.removeprefix(family(metric))


def topic(metric: str) -> str:
    return _entry(metric).topic


def sign(metric: str) -> int:
    """1 if higher is better, −1 if lower is, and 0 if neither is."""
    return {"higher": 1, "lower": -1, "neither": 0}[_entry(metric).better]


def is_pooled(metric: str) -> bool:
    return _entry(metric).pooled


def number_format(metric: str) -> str:
    return ",.1f" if metric == SET_SIZE else ".3f"
