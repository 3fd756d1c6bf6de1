import ast
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
import nibabel
import numpy as np
import panel as pn
import pytest
from bokeh.document.models import DocumentModelManager
from nbclient import NotebookClient
from PIL import Image
from playwright.sync_api import expect

import explorer
from explorer import synthetic
from explorer.data.datasets.bundled import bundled
from tests.browser import slide
from tests.support import blobs, cli, save

NOTEBOOKS = sorted(bundled("notebooks").glob("*.ipynb"))
ROOT = re.compile(r"^root = explorer\.samples\((.*?)\)", re.MULTILINE)


def own_folder(root, kind):
    """Unlike the samples: other names and sizes, 1-bit GT, JPEG maps of another size, and no photos or folds."""
    for index in range(6):
        for folder, error in {"gt": 0, "pred/mine": 1, "pred/theirs": 2}.items():
            file, (grey, mask) = root / folder / f"scan {index}", blobs(index, noise=0.5 * error)
            if kind == '"volumes"':
                file.parent.mkdir(parents=True, exist_ok=True)
                nibabel.save(nibabel.Nifti1Image(np.dstack([grey // 100] * 4), np.eye(4)), f"{file}.nii")
            elif kind == '"parcels"':
                save(file.with_suffix(".tif"), synthetic.dilate(synthetic.terraces(96, count=3), error * index // 4))
            elif error:
                save(file.with_suffix(".jpg"), Image.fromarray(grey).resize((48, 48)))
            else:
                save(file.with_suffix(".png"), mask)
    return root


def with_another_root(code, folder):
    """The cells to run again once `root` is changed: all that use it, or anything that was made from it."""
    changed, again = {"root"}, []
    for cell in code:
        for statement in ast.parse(cell.source).body:
            names = [each for each in ast.walk(statement) if isinstance(each, ast.Name)]
            if changed & {each.id for each in names}:
                changed |= {each.id for each in names if isinstance(each.ctx, ast.Store)}
        if changed & set(re.findall(r"\w+", cell.source)):
            again.append(ROOT.sub(lambda found: f"root = {str(own_folder(folder, found[1]))!r}", cell.source))
    return [nbformat.v4.new_code_cell(source) for source in again]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_clean_public_and_runs_on_the_samples_and_on_another_root(path, tmp_path):
    notebook = nbformat.read(path, 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    assert not any(re.search(r"from explorer\.|import explorer\.|\._\w", cell.source) for cell in code)
    assert path.stem in (path.parent / "README.md").read_text()
    again = with_another_root(code, tmp_path / "my data")
    assert (tmp_path / "my data").exists() == bool(again) == (path.stem != "why_counts_miss_structure")
    notebook.cells += again  # In the same kernel, as starting one takes longer than these cells do.
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert not [out.text for cell in code for out in cell.outputs if "Deprecat" in out.get("text", "")]


def test_copying_the_notebooks_out_keeps_one_that_was_edited(tmp_path):
    (tmp_path / "quick_start.ipynb").write_text("mine")
    assert cli("notebooks", tmp_path).exit_code == 0
    assert len(list(tmp_path.glob("*.ipynb"))) == len(NOTEBOOKS) == 8
    assert (tmp_path / "quick_start.ipynb").read_text() == "mine"


@contextmanager
def jupyter_lab(folder):
    """Its address, with settings of its own and no look-ups of news or updates."""
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--IdentityProvider.token=test"]
    options += ["--LabApp.news_url=", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options += ["--LabApp.extension_manager=readonly"]
    homes = {f"JUPYTER_{name}_DIR": str(folder / f".{name}") for name in ("CONFIG", "RUNTIME", "DATA")}
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=folder, env=os.environ | homes, stderr=subprocess.DEVNULL) as server:
        try:
            while not (found := list(folder.glob(".RUNTIME/jpserver-*-open.html"))):
                assert server.poll() is None
                time.sleep(0.2)
            time.sleep(0.2)
            yield re.search(r"http://127.0.0.1:\d+/", found[0].read_text())[0]
        finally:
            server.terminate()


@pytest.mark.browser
def test_the_audit_slider_moves_in_a_real_jupyterlab_offline(page, tmp_path):
    cli("notebooks", tmp_path)
    with jupyter_lab(tmp_path) as url:
        page.goto(f"{url}lab/tree/quick_start.ipynb?token=test")
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu-item[data-command='runmenu:run-all']").click()
        expect(page.locator(".threshold")).to_be_attached(timeout=300_000)  # The whole notebook has to run.
        found, why = page.locator(".legend", has_text="Dice").first, page.locator("table", has_text="Low confidence")
        expect(found).to_contain_text(re.compile(r"Dice\s0\.\d+"))
        expect(page.locator(".threshold .noUi-target")).not_to_have_attribute("disabled", "")
        before = found.inner_text(), why.inner_text()
        slide(page.locator(".threshold"), 0.1)
        expect(found).not_to_have_text(before[0], use_inner_text=True)
        expect(why).not_to_have_text(before[1], use_inner_text=True)  # This one is worked out in the kernel.
        expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
        for _ in range(60):  # An output that arrives during a save leaves the notebook unsaved.
            page.get_by_role("menuitem", name="File", exact=True).click()  # Panel keeps shortcuts from JupyterLab.
            page.locator(".lm-Menu-item[data-command='docmanager:save']").click()
            page.wait_for_timeout(1000)
            if not page.locator(".jp-mod-dirty").count():
                break
        expect(page.locator(".jp-mod-dirty")).to_have_count(0, timeout=1)
        page.reload()  # The output is drawn as it first was, and nothing drives it.
        expect(page.get_by_role("status").filter(has_text="Run the cell again")).to_be_attached(timeout=60_000)
        expect(page.locator(".threshold .noUi-target")).to_have_attribute("disabled", "")


def test_a_long_call_shows_its_progress_in_a_notebook_and_then_clears_it(tmp_path):
    code = """
import time, explorer
explorer.register_measure("slow", lambda pred, gt: time.sleep(0.02) or 0.0)
explorer.evaluate(explorer.samples(), measures=["slow"], jobs=1, progress={}).methods
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code.format(each)) for each in (True, False)])
    shown = []

    class Watching(NotebookClient):
        def process_message(self, message, cell, index):
            if message["msg_type"].endswith("display_data"):
                shown.append((index, message["content"]["data"]["text/html"]))
            return super().process_message(message, cell, index)

    Watching(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert any(re.search(r"Scoring: \d+ of 144, about \d+ \w+ left", text) for _, text in shown)
    assert shown[-1] == (0, "")


def test_showing_a_view_walks_its_models_only_a_few_times(monkeypatch):
    walks, recompute = [], DocumentModelManager.recompute
    monkeypatch.setattr(DocumentModelManager, "recompute", lambda self: walks.append(recompute(self)))
    monkeypatch.setattr(pn.extension, "_loaded", True)
    with pn.config.set(inline=True, console_output="disable"):
        bundle, _ = explorer.audit(*blobs(0))._repr_mimebundle_()
    assert "Low confidence" in bundle["text/html"]
    assert 0 < len(walks) < 10
