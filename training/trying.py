"""Runs a model on an example as a match with no job would, and measures the outcome."""

from cluedin_steward.job import Score
from cluedin_steward.matcher.scoring.decision import decide_pairs, in_context, surroundings_of
from cluedin_steward.matcher.scoring.model import ScoringModel
from cluedin_steward.matcher.scoring.scorer import Scorer, WeighedPairs
from cluedin_steward.matcher.scoring.waivers import find_waivers
from training.examples import Accuracy, Example


def weigh_example(example: Example, model: ScoringModel) -> tuple[WeighedPairs, Score]:
    scorer = Scorer(model, example.profile, example.weights)
    pairs = scorer.weigh(example.left, example.right, example.found)
    surroundings = surroundings_of(example.nodes, pairs)
    pairs = pairs._replace(weights=in_context(scorer, surroundings, surroundings.crowding(), pairs))
    return pairs, Score(waive=find_waivers(scorer.profile, example.nodes, pairs))


def accuracy_of(example: Example, model: ScoringModel) -> Accuracy:
    return example.accuracy(decide_pairs(example.nodes, *weigh_example(example, model)).is_match)
