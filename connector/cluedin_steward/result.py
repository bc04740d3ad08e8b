"""What `match` and `sync` return."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from cluedin_steward.errors import InputError
from cluedin_steward.job import Job
from cluedin_steward.matcher.explanation import Explanation
from cluedin_steward.matcher.matching import with_unique_ids
from cluedin_steward.publisher.folder import OutputFolder, files_of_a_run, open_folder
from cluedin_steward.publisher.reports.overview import summary_text
from cluedin_steward.publisher.run import Run, update_in_place
from cluedin_steward.publisher.run_summary import summary_of

if TYPE_CHECKING:
    from cluedin_steward.publisher.labels import Plan
    from cluedin_steward.publisher.quality import Quality


@dataclass(frozen=True, repr=False)
class _ShownExplanation(Explanation):
    """An explanation that draws itself in a notebook, which takes the publisher's reports."""

    job: Job

    def _repr_html_(self) -> str:
        from cluedin_steward.publisher.reports.cards import thresholds_of
        from cluedin_steward.publisher.reports.notebook import explanation_html

        return explanation_html(self, thresholds_of(self.job))


@dataclass(frozen=True, repr=False, eq=False)
class Result(Run):
    """The `groups`, `pairs` and `summary` of a run."""

    plan: "Plan | None" = None
    """After `sync`, the changes to the labels in CluedIn."""
    input_files: tuple[Path, ...] = ()
    """The files that the run read, which `save` never writes over."""
    _sampled: dict[tuple[str, str], str] = field(default_factory=dict)
    """The mark of each pair that was handed out, in case its answer comes back without that column."""

    @property
    def summary(self) -> dict[str, Any]:
        """The figures of the run so far, as summary.json holds them."""
        return summary_of(self)

    def explain(self, left_id: object, right_id: object) -> Explanation:
        """Why two records do or do not match."""
        return _ShownExplanation(**vars(self.explainer(left_id, right_id)), job=self.job)

    def questions(self, count: int = 10, decisions: str | PathLike[str] | None = None) -> pd.DataFrame:
        """The pairs whose answers would improve the score most. None is settled by the job's `decisions`.

        Add a `verdict` column, give the whole frame to `decide`, and match again with that decisions file.
        """
        from cluedin_steward.decisions.decisions import read_verdicts
        from cluedin_steward.decisions.seen import with_fingerprints
        from cluedin_steward.publisher.spot_checks import check_can_be_asked

        if self.forecaster is None and not self.job.fields:
            return pd.DataFrame(columns=["left_id", "right_id"])
        if self.forecaster is None:
            raise InputError(
                "Only a score learns from answers, and this job has only rules. Add `score: {}`."
            )
        check_can_be_asked(self, count)
        path = decisions or self.job.decisions
        asked = self.forecaster.teacher.questions(
            read_verdicts(Path(path).expanduser()) if path else None, count
        )
        return with_fingerprints(asked, self.records, self.job)

    def spot_checks(self, count: int = 100) -> pd.DataFrame:
        """A random sample of the grouped pairs, the same at each call, without those already checked.

        Add a `verdict` column and give the frame to `decide`. `quality` then measures the precision.
        """
        from cluedin_steward.publisher.spot_checks import draw_spot_checks

        return self._remembered(draw_spot_checks(self, count))

    def missed_checks(self, count: int = 100) -> pd.DataFrame:
        """A sample like that of `spot_checks`, of entities with the outside record that is most like them.

        Once it is answered, `quality` estimates how many entities still have a duplicate.
        """
        from cluedin_steward.publisher.spot_checks import draw_missed_checks

        return self._remembered(draw_missed_checks(self, count))

    def _remembered(self, sample: pd.DataFrame) -> pd.DataFrame:
        self._sampled.update({(row.left_id, row.right_id): row.spot_check for row in sample.itertuples()})
        return sample

    def quality(self, decisions: str | PathLike[str] | None = None) -> "Quality":
        """What the spot checks show: `precision` and `missed`, with an `_interval` of 95% for each.

        `decisions` is the job's file by default. The figures also go into `summary`, and so into reports.
        """
        from cluedin_steward.publisher.spot_checks import measure_quality, with_quality

        quality = measure_quality(self, decisions, self._sampled)
        update_in_place(self, with_quality(self, quality))
        return quality

    def golden(self) -> pd.DataFrame:
        """The golden records: `entity_id` and the surviving values, for every group and every lone record.

        After a match of a Spark or Dask frame, this and `crosswalk` are frames of that engine.
        """
        from cluedin_steward.engines.partitioned.entity_frames import golden_frame
        from cluedin_steward.golden.golden_tables import GoldenTables

        tables = self.cluster_tables
        return golden_frame(self, tables) if tables else GoldenTables(self, self.entity_memory).golden()

    def crosswalk(self) -> pd.DataFrame:
        """The `id` and `entity_id` of every record, also if merged away. After `save`, the folder's ids."""
        from cluedin_steward.engines.partitioned.entity_frames import crosswalk_frame
        from cluedin_steward.golden.golden_tables import GoldenTables

        tables = self.cluster_tables
        return crosswalk_frame(self, tables) if tables else GoldenTables(self, self.entity_memory).crosswalk()

    def relations(self) -> pd.DataFrame:
        """`entity_id`, `relation` and `related_id`: for households, companies and parents.

        After a match of a Spark or Dask frame, it brings the few columns that it needs to this machine.
        """
        from cluedin_steward.engines.partitioned.entity_frames import relations_table
        from cluedin_steward.golden.golden_tables import GoldenTables

        if self.cluster_tables:
            return relations_table(self, self.cluster_tables)
        tables = GoldenTables(self, self.entity_memory)
        return tables.relations(tables.golden(), self.related_ids)[0]

    def save(
        self,
        folder: str | PathLike[str],
        report: str | Iterable[str] = "html",
        *,
        baseline: str | PathLike[str] | None = None,
        index: str | PathLike[str] | None = None,
    ) -> None:
        """Write the output folder. `report` is any of html, xlsx, json, golden and parquet.

        Groups keep the ids that they have in the folder's last `groups.csv`, in this result too.
        With `baseline`, the ids and the changes follow that folder's run, which is left as it is.
        `index` names a file in which to save an index of the run's entities too.
        """
        with open_folder(folder, self.input_files, baseline) as output:
            renew_index = index_renewal(index, output, self.input_files, self.figures.is_partial)
            update_in_place(self, output.save(self, report))
            renew_index(self)

    def __repr__(self) -> str:
        return summary_text(self)

    def _repr_html_(self) -> str:
        from cluedin_steward.publisher.reports.notebook import result_html

        return result_html(with_unique_ids(self))


def index_renewal(
    path: str | PathLike[str] | None, folder: OutputFolder | None, inputs: Iterable[object], is_partial: bool
) -> Callable[[Run], None]:
    """A function that saves a run's index at `path`, to be called once the run's ids are settled.

    An index that could not be saved there is refused now, before the work starts.
    """
    if path is None:
        return lambda run: None
    from cluedin_steward.lookup.building import index_of_run
    from cluedin_steward.lookup.index_file import check_destination

    if is_partial:
        raise InputError("An index needs a full run. Leave out --index, or --sample and --against.")
    check_destination(file := Path(path).expanduser(), inputs)
    if folder:
        folder.keeps_entity_ids = True
        if file.resolve() in (taken.resolve() for taken in files_of_a_run(folder.path)):
            raise InputError(f"The run itself writes {file}. Name another file for the index.")
        if folder.baseline and file.resolve().is_relative_to(folder.baseline.resolve()):
            raise InputError("The baseline is left as it is. For the index, name a file outside its folder.")
    return lambda run: index_of_run(run).save(file)
