"""`protocols` and `measures`."""

from collections.abc import Sequence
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
            (spec.name, spec.kind.write(chosen.option(spec.name)), f"{spec.help}. {spec.kind.advice}")
            for spec in chosen._specs()
        ]
        return _list(options, ["name", "value", "meaning"], out)
    columns = ["name", "input", "summary", "measures", "source", "default_signature"]
    rows = [
        (each.name, FAMILIES[each.family], each.summary, ",".join(each.measures), each.source, each.signature)
        for each in named_protocols()
    ]
    _list(rows, columns, out, brief=["name", "summary"])


def measures(out: Output) -> None:
    """List the measures."""
    from explorer.metrics.catalogue import measures as catalogue

    columns = ["name", "label", "better", "meaning", "formula", "input", "low", "high"]
    columns += ["empty_case", "source", "pitfalls"]
    rows = []
    for each in catalogue():
        about = each.name, each.label, "higher" if each.higher_is_better else "lower", each.meaning, each.formula
        rows.append((*about, each.kind, *each.range, each.empty_case, each.source, " ".join(each.pitfalls)))
    _list(rows, columns, out, brief=["name", "better", "meaning"])


def _list(rows: Sequence[tuple], columns: list[str], out: Output, brief: list[str] | None = None) -> None:
    """A terminal gets only the `brief` columns."""
    import pandas as pd

    emit, table = steps.Printer(out), pd.DataFrame(rows, columns=columns)
    emit(table[brief] if brief and emit.for_people else table)
