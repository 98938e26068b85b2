"""Aggregations: from the scores of each member to one ranking for their group.

With `places` as its `k`, grouprec 0.0.3 gives the lists of `rlprop`, `greedy-lm`, `pareto` (its
PAR), `spgreedy`, `sdaa`, `siaa`, `ltp`, `long-term-fairness` (PeriodicFAI) and
`long-term-ep-fuzzda` (EPFuzzDAWeighted with `use_all_iter_weights`). It differs in these ways:

- It breaks ties by column.
- It can reverse the preferences of a member whose best scores sum to less than zero.
- Its AVGNM also drops scores that equal the threshold, which is 0 by default.
- Its EPFuzzDA reads raw scores. Ours scales them from 0 to 1, since the method assumes utilities
  that are comparable and not negative.
"""
