# The public names. Each is imported on first use.
from . import figures as figures, metrics as metrics, synthetic as synthetic
from ._version import __version__ as __version__
from .app.notebook import audit as audit, lesson as lesson
from .data.datasets.bundled import samples as samples
from .data.notes import Notice as Notice
from .errors import (
    CancelledError as CancelledError,
    ExplorerError as ExplorerError,
    ExplorerWarning as ExplorerWarning,
    InputError as InputError,
    UnreadableFileError as UnreadableFileError,
)
from .evaluation.accumulator import Accumulator as Accumulator
from .evaluation.conventions import compare_conventions as compare_conventions
from .evaluation.evaluate import evaluate as evaluate
from .evaluation.results.lead import Lead as Lead
from .evaluation.results.result import Result as Result, load_result as load_result
from .evaluation.review.flagged import load_flags as load_flags
from .evaluation.review.suspects import find_suspects as find_suspects
from .evaluation.single import Scores as Scores, score as score
from .metrics.catalogue import register_measure as register_measure
from .metrics.own.plugins import load_plugin as load_plugin
from .protocols.protocol import Protocol as Protocol
from .protocols.signature import get_protocol as get_protocol
from .report.card.card import ReportCard as ReportCard, report_card as report_card
from .report.export import export as export
from .studies.advice.advice import Advice as Advice, advise as advise
from .studies.lab.agreement import measure_agreement as measure_agreement
from .studies.lab.cost import time_measures as time_measures
from .studies.lab.errors import register_error as register_error
from .studies.lab.pairs import Example as Example
from .studies.lab.properties import Property as Property, register_property as register_property
from .studies.lab.response import error_response as error_response
from .studies.lab.search import check_properties as check_properties
from .studies.lab.study import Study as Study
from .studies.meta.result import MetaStudy as MetaStudy
from .studies.meta.settings import register_meta_measure as register_meta_measure
from .studies.meta.study import meta_study as meta_study
from .studies.meta.votes import vote_summary as vote_summary
from .studies.salcut.method import salcut as salcut
from .studies.storage import load_study as load_study
from .studies.suitability import suitability as suitability
