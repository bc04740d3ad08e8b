"""How well a run's groups agree with what is known to be true."""

from cluedin_steward.evaluation.measuring import evaluate
from cluedin_steward.evaluation.outcome import Accuracy, Evaluation, MisjudgedPair

__all__ = ["Accuracy", "Evaluation", "MisjudgedPair", "evaluate"]
