"""`figure`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from explorer.cli import steps
from explorer.cli.options import Input, Recipe
from explorer.errors import InputError

if TYPE_CHECKING:
    from explorer.data.datasets.dataset import Dataset


@dataclass
class Viewing:
    """Each field is the option of `figures.audit` that has its name."""

    measure: Annotated[str | None, Option(metavar="NAME", help="Whose loss map. Default: the protocol's first.")] = None
    zoom: Annotated[str | None, Option(metavar="TOP,BOTTOM,LEFT,RIGHT", help="The pixels to show, or whole.")] = None
    opacity: Annotated[float | None, Option(metavar="0-1", help="Of the paint over the photo.")] = None
    label: Annotated[str | None, Option(metavar="CLASS", help="One class, by number or name, or all.")] = None
    plane: Annotated[str | None, Option(metavar="axial|coronal|sagittal", help="Of a volume.")] = None
    slice: Annotated[int | None, Option(metavar="N", help="Of a volume. Default: the worst.")] = None
    window: Annotated[str | None, Option(metavar="LEVEL,WIDTH", help="A scan's greys.")] = None


def figure(
    source: Input,
    recipe: Recipe,
    viewing: Viewing,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A .pdf, .svg or .png.")],
    image: Annotated[str | None, Option(metavar="ID", help="Which image, by its name without an extension.")] = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeat it to compare. Default: the first.")
    ] = None,
    panels: Annotated[str | None, Option(metavar="A,B", help="Such as overlay,errors,loss,split,sweep.")] = None,
    dataset: Annotated[str | None, Option(metavar="NAME", help="Which data set, if several have the image.")] = None,
    width: Annotated[str | None, Option(metavar="column|page|INCHES", help="Default: by the panels.")] = None,
    columns: Annotated[int | None, Option(metavar="N", min=1, help="Panels in a row.")] = None,
) -> None:
    """Draw Audit's panels for one image, as a figure for a paper, and print its caption."""
    from explorer._files import write_atomically
    from explorer.figures.compose import arranged, compose
    from explorer.figures.scene import View, read_scenes, sorted_options
    from explorer.plots import paper

    kind = paper.format_of(output)
    if source.is_saved:
        raise InputError("A saved result holds no pixels. Give the folders that it was scored from.")
    # For edges and parcels, these are settings of the view and not of the protocol.
    shared = {"threshold": _numbers(recipe.threshold), "tolerance": _numbers(recipe.tolerance)}
    options = vars(viewing) | shared | {"zoom": _numbers(viewing.zoom), "window": _numbers(viewing.window)}
    protocol, view = sorted_options(steps.protocol_of(replace(recipe, threshold=None, tolerance=None)), options)
    chosen = _dataset(steps.datasets_of(source, protocol), dataset, image)
    scenes, notices = read_scenes(
        chosen, image, list(dict.fromkeys(method or chosen.methods[:1])), protocol, View(**view)
    )
    _protect_pictures(chosen, output)
    drawn = compose(*arranged(scenes, panels, width, columns))[0]
    steps.tell(notices)
    if not method and len(chosen.methods) > 1:
        steps.note(f"This is {chosen.methods[0]}. Choose another method, or several, with --method.")
    with steps.warnings_told():
        steps.wrote(write_atomically(output, paper.to_bytes(drawn, kind)))
    print(drawn.caption)


def _numbers(text: str | None) -> Any:
    """One number or several. Other text is passed on, to be taken for a word or refused by its option."""
    try:
        values = [float(part) for part in (text or "").split(",")]
    except ValueError:
        return text
    return values[0] if len(values) == 1 else tuple(values)


def _dataset(datasets: list["Dataset"], name: str | None, image: str | None) -> "Dataset":
    from explorer.data.notes import listed

    named = [each for each in datasets if name in (None, each.name)]
    holding = [each for each in named if any(case.name == image for case in each.cases)]
    if not named or len(holding) > 1:
        problem = f"Several data sets have {image}" if named else f"There is no data set named {name!r}"
        raise InputError(f"{problem}. Choose one with --dataset: {listed(each.name for each in holding or datasets)}.")
    return (holding or named)[0]


def _protect_pictures(dataset: "Dataset", output: Path) -> None:
    """Masks are PNGs too, and one mistyped -o would replace one."""
    from explorer._files import user_path

    target = user_path(output).resolve()
    files = (file for case in dataset.cases for file in (case.gt, case.image, *case.preds.values()))
    if target.exists() and any(isinstance(file, Path) and file.resolve() == target for file in files):
        raise InputError(f"{output}: it is part of the input, which is never written to. Choose another -o.")
