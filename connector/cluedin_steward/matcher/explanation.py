"""Why two records do or do not match."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RuleOutcome:
    rule: str
    action: str
    holds: bool
    conditions: tuple[tuple[bool, str], ...]
    """For each condition, whether it holds, and what was found, in plain words."""


@dataclass(frozen=True)
class Evidence:
    """One part of a score. The weights of all the parts add up to the pair's weight."""

    subject: str
    finding: str
    weight: float


@dataclass(frozen=True)
class ScoreOutcome:
    parts: tuple[Evidence, ...]
    probability: float
    conflict: str = ""
    """The finding of a conflict, which keeps the pair from being grouped whatever its probability."""

    @property
    def weight(self) -> float:
        return sum(part.weight for part in self.parts)


@dataclass(frozen=True)
class ComparedValues:
    field: str
    left: str | None
    right: str | None
    left_cleaned: str | None
    right_cleaned: str | None


@dataclass(frozen=True, repr=False)
class Explanation:
    left_id: str
    right_id: str
    outcome: str
    """One sentence: whether the two are grouped, offered for review or left apart, and why."""
    values: tuple[ComparedValues, ...]
    rules: tuple[RuleOutcome, ...]
    score: ScoreOutcome | None

    def __repr__(self) -> str:
        lines = [f"{self.left_id} and {self.right_id}: {self.outcome}"]
        lines += [f"  {v.field}: {v.left or '(missing)'} | {v.right or '(missing)'}" for v in self.values]
        for rule in self.rules:
            lines.append(f"Rule '{rule.rule}' {'holds' if rule.holds else 'does not hold'}")
            lines += [f"  {'yes' if holds else 'no '}  {finding}" for holds, finding in rule.conditions]
        if self.score:
            lines.append(f"Score {self.score.probability:.3f}, from a weight of {self.score.weight:+.1f}")
            lines += [f"  {part.weight:+6.1f}  {part.subject}: {part.finding}" for part in self.score.parts]
        return "\n".join(lines)
