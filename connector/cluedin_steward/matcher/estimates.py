"""The totals of a full run, estimated from the matches of a sample."""

import numpy as np

from cluedin_steward.figures import GroupCounts, SampleEstimate
from cluedin_steward.frames import Flags, Indexes
from cluedin_steward.matcher.grouping import Grouping
from cluedin_steward.matcher.totals import Totals


def estimate_totals(sampled: Flags, grouping: Grouping, root_of: Indexes, totals: Totals) -> SampleEstimate:
    """Estimate a full run's totals.

    Each sampled record stands for its share of its group, and of each review pair that its group is in.

    `root_of` also groups records outside the sample, as far as the links that were found allow. Without
    that, a sampled record's link to five namesakes would count as five pairs, where a full run has one.
    """
    scale = totals.records / totals.wanted
    all_sizes = np.bincount(root_of)
    sizes = all_sizes[root_of[sampled]]
    groups, grouped = round(scale * (1 / sizes[sizes > 1]).sum()), round(scale * (sizes > 1).sum())

    ends = root_of[np.column_stack([grouping.reviews.left, grouping.reviews.right])]
    ends = np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]], axis=1), axis=0)
    sampled_share = np.bincount(root_of, sampled)[ends] / all_sizes[ends]
    review_pairs = round(scale * (sampled_share.sum() + grouping.reviews_left_out) / 2)
    return SampleEstimate(totals.wanted, GroupCounts(groups, grouped, review_pairs))
