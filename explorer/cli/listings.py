"""`protocols` and `measures`."""

from typing import Annotated

from typer import Argument

from explorer.cli import steps
from explorer.cli.options import Output


def protocols(
    out: Output, name: Annotated[str | None, Argument(metavar="[NAME]", help="List this one's options.")] = None
) -> None:
    """List the protocols, or the options of one."""
    from explorer.metrics.catalogue import FAMILIES
    from explorer.protocols.protocol import named_protocols
    from explorer.protocols.signature import get_protocol

    if name:
        chosen = get_protocol(name)
        options = [
            {"name": spec.name, "value": spec.kind.write(chosen.option(spec.name))}
            | {"meaning": f"{spec.help}. {spec.kind.advice}"}
            for spec in chosen._specs()
        ]
        return _list(options, out, brief=["name", "value", "meaning"])
    rows = [
        {
            "name": each.name,
            "input": FAMILIES[each.family],
            "summary": each.summary,
            "measures": ",".join(each.measures),
        }
        | {"source": each.source, "default_signature": each.signature}
        for each in named_protocols()
    ]
    _list(rows, out, brief=["name", "summary"])


def measures(out: Output) -> None:
    """List the measures."""
    from explorer.metrics.catalogue import measures as catalogue

    rows = [
        {"name": each.name, "label": each.label, "better": "higher" if each.higher_is_better else "lower"}
        | {
            "meaning": each.meaning,
            "formula": each.formula,
            "input": each.kind,
            "low": each.range[0],
            "high": each.range[1],
        }
        | {"empty_case": each.empty_case, "source": each.source, "pitfalls": " ".join(each.pitfalls)}
        for each in catalogue()
    ]
    _list(rows, out, brief=["name", "better", "meaning"])


def _list(rows: list[dict], out: Output, brief: list[str]) -> None:
    import pandas as pd

    from explorer.report.table import Table

    emit = steps.Printer(out)
    emit(Table(pd.DataFrame(rows, columns=brief if emit.for_people else None)))
