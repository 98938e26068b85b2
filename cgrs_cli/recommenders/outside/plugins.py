"""Researchers' own recommenders, named in a config as `module:Class` or passed as objects."""

import inspect
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cgrs_cli.errors import CgrsError, UsageError
from cgrs_cli.plugins.loading import (
    attribute,
    blaming,
    calling,
    check_instance,
    load,
    new_instance,
    shown,
)
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.aggregations.plugins import check_aggregation
from cgrs_cli.recommenders.model import GroupModel, MemberModel, MemberScores, Model
from cgrs_cli.recommenders.options import AGGREGATION_KEYS, MethodSettings, Traits


def check_plugins(method: MethodSettings, folder: Path) -> None:
    """Import a method's own model and aggregation, and refuse one that breaks its contract."""
    if method.is_plugin:
        _check_model(method, folder)
    if method.aggregation and method.aggregation.is_plugin:
        check_aggregation(method.aggregation, folder)


def _check_model(method: MethodSettings, folder: Path) -> None:
    load(method.name, folder)
    name, scores_groups = shown(method.name), _has(method, "score_groups")
    scores_members = _has(method, "score_users") or _has(method, "score_histories")
    if not _has(method, "fit") or not (scores_groups or scores_members):
        raise UsageError(
            f"{name} needs a method fit, and score_users, score_histories or score_groups"
        )
    if scores_groups and method.aggregation:
        raise UsageError(f"{name} scores whole groups, so it takes no 'aggregate'")
    check_instance(method.name, method.options, AGGREGATION_KEYS)


def _has(method: MethodSettings, call: str) -> bool:
    return attribute(method.name, call) is not None


def plugin_traits(method: MethodSettings) -> Traits:
    """What the class declares, by its attributes and by the methods that it has."""

    def declares(name: str) -> bool:
        return attribute(method.name, name) is True  # A method of that name declares nothing.

    return Traits(
        gives="probabilities" if declares("probabilities") else "scores",
        needs_times=declares("needs_times"),
        needs_dates=declares("needs_dates"),
        uses_weights=declares("uses_weights"),
        needs_ratings=declares("needs_ratings"),
        takes_new_histories=_has(method, "score_histories") and not _has(method, "score_groups"),
    )


def guarded(method: MethodSettings) -> MemberModel | GroupModel:
    return _OfGroups(method) if _has(method, "score_groups") else _OfMembers(method)


class PluginModel(Model):
    """A plug-in with its own copy of the data, called once at a time, its answers checked."""

    def __init__(self, method: MethodSettings) -> None:
        self._name, self._traits = method.name, plugin_traits(method)
        with blaming(self._name):
            self._model = new_instance(method.name, method.options)

    def fit(self, train: Histories) -> None:
        self._train = deepcopy(replace(train))
        with blaming(self._name):
            self._model.fit(self._train)

    @property
    def can_save(self) -> bool:
        """It has `save()` and `load(arrays, train)`. A library's `save(path)` is not that hook."""
        try:
            inspect.signature(self._model.save).bind()
            inspect.signature(self._model.load).bind(None, None)
        except (AttributeError, TypeError, ValueError):
            return False
        return True

    def save(self) -> dict[str, np.ndarray]:
        """The fitted model, as arrays that can be stored without a pickle."""
        with calling(self._name):
            saved = self._model.save()
            if not isinstance(saved, Mapping) or not all(isinstance(key, str) for key in saved):
                raise ValueError("save should give a mapping from names to arrays")
            arrays = {key: np.asarray(value).copy() for key, value in saved.items()}
            for key, array in arrays.items():
                if array.dtype.hasobject:
                    raise ValueError(f"save should give arrays of numbers or text, unlike '{key}'")
        return arrays

    def load(self, arrays: Mapping[str, np.ndarray], train: Histories) -> None:
        """In place of `fit`, from what `save` gave after a fit to the same data."""
        self._train = deepcopy(replace(train))
        with blaming(self._name):
            self._model.load({key: np.array(array) for key, array in arrays.items()}, self._train)

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        if not hasattr(self._model, "evidence"):
            return super().evidence(items, picks)
        return self._ask("evidence", (len(items), len(picks)), items.copy(), picks.copy())

    def _scores(self, call: str, rows: int, argument: Any) -> np.ndarray:
        scores = self._ask(call, (rows, self._train.n_items), argument)
        if self._traits.gives == "probabilities" and not 0 <= scores.min() <= scores.max() <= 1:
            raise CgrsError(
                f"{shown(self._name)} declares probabilities, but {call} gave values from "
                f"{scores.min():g} to {scores.max():g}"
            )
        return scores

    def _ask(self, call: str, shape: tuple[int, int], *arguments: Any) -> np.ndarray:
        with calling(self._name):
            answer = getattr(self._model, call)(*arguments)
            values = np.array(
                answer.toarray() if hasattr(answer, "toarray") else answer, float, order="C"
            )
            if values.shape != shape:
                raise ValueError(f"{call} should give the shape {shape}, not {values.shape}")
            if not np.isfinite(values).all():
                raise ValueError(f"{call} should give finite values, with no NaN or infinity")
        return values


class _OfMembers(PluginModel, MemberModel):
    def score_histories(self, histories: Histories) -> MemberScores:
        if self._traits.takes_new_histories:
            ids = self._train.item_ids
            own = replace(histories, item_ids=ids, groups=self._train.groups)
            return MemberScores(self._scores("score_histories", histories.n_users, own))
        assert histories.numbers is not None
        users = histories.numbers.astype(np.uint32)
        return MemberScores(self._scores("score_users", len(users), users))


class _OfGroups(PluginModel, GroupModel):
    def score_groups(self, queries: Queries) -> np.ndarray:
        parts = {
            name: getattr(queries, name) for name in ("members", "seeds", "numbers", "weights")
        }
        own = Queries(self._train, **deepcopy(parts))
        return self._scores("score_groups", len(queries), own)
