"""The method's formulas, word for word, in exact fractions. Slow, and shares no code with cgrs."""

from fractions import Fraction
from math import floor, prod


class Literal:
    def __init__(self, histories, statistics="association", top_factors=1):
        """`histories`: for each user, a mapping of items to times."""
        self.histories, self.statistics = histories, statistics
        self.top = None if top_factors == "all" else top_factors
        self.users = sum(1 for history in histories if history)

    def support(self, o):
        return sum(o in history for history in self.histories)

    def together(self, a, b):
        both = [history for history in self.histories if a in history and b in history]
        return sum(self.statistics == "association" or history[a] < history[b] for history in both)

    def given(self, a, b):
        return Fraction(self.together(a, b), self.support(b) or 1)

    def score(self, o, profile):
        factors = sorted((w * self.given(item, o) for item, w in profile.items()), reverse=True)
        return Fraction(self.support(o), self.users) * prod(factors[: self.top])

    def virtual_user(self, members, kind="hybrid", min_weight="0", drop_lightest="0.1"):
        own = [dict.fromkeys(self.histories[member], 1) for member in members]
        weights = {
            o: Fraction(sum(1 if o in mine else self.score(o, mine) for mine in own), len(own))
            for o in set().union(*own)
        }
        if kind == "weighted" or not weights:
            return weights
        lightest = sorted(weights.values())[floor(Fraction(drop_lightest) * len(weights))]
        tau = max(Fraction(min_weight), lightest)
        return {o: w if kind == "hybrid" else 1 for o, w in weights.items() if w >= tau}

    def p_value(self, o, reference, probes):
        def for_probe(j):
            beaten = sum(
                w * self.together(j, i) <= self.together(j, o) for i, w in reference.items()
            )
            return Fraction(1 + beaten, len(reference) + 1)

        return sum(map(for_probe, probes)) / len(probes) if probes else 1

    def leave_one_out_p_value(self, o, reference, probe):
        bag = {**reference, o: 1}
        alpha = {i: self.score(probe, {k: w for k, w in bag.items() if k != i}) for i in bag}
        return Fraction(sum(value >= alpha[o] for value in alpha.values()), len(bag))
