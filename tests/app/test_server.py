import base64
import os
import socket
import urllib.error
import urllib.request

import pytest

import explorer
from explorer import InputError
from explorer.app import ui
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from tests.browser import served
from tests.support import blobs, cli, make_root


def status(url, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        return opener.open(
            urllib.request.Request(url + "static/js/bokeh-gl.min.js", headers=headers), timeout=60
        ).status
    except urllib.error.HTTPError as error:
        return error.code


def test_loopback_only_another_port_if_taken_and_no_foreign_host_or_origin():
    with socket.create_server(("127.0.0.1", 0)) as taken, served("--port", taken.getsockname()[1]) as url:
        assert url.startswith("http://127.0.0.1:")
        assert f":{taken.getsockname()[1]}/" not in url
        assert status(url) == 200
        assert status(url, Host="example.invalid") == 403
        assert status(url, Origin="http://example.invalid") == 403


def test_sharing_takes_a_password(monkeypatch):
    monkeypatch.delenv("EXPLORER_PASSWORD", raising=False)
    refused = cli("serve", "--host", "0.0.0.0")
    assert refused.exit_code == 2
    assert "EXPLORER_PASSWORD" in refused.stderr
    with served(env=os.environ | {"EXPLORER_PASSWORD": "sésame"}) as url:
        tries = ["", *("Basic " + base64.b64encode(text.encode()).decode() for text in ("me:wrong", "me:sésame"))]
        assert [status(url, Authorization=each) for each in tries] == [401, 401, 200]
        # As nginx sends it: with $http_host, with $host, and by default.
        hosts = "lab.invalid:8443", "lab.invalid", url.split("/")[2]
        proxied = [status(url, Authorization=tries[2], Origin="https://lab.invalid:8443", Host=each) for each in hosts]
        assert proxied == [200, 403, 403]


def test_a_shared_server_opens_only_its_own_folders(tmp_path):
    inside, outside = make_root(tmp_path / "shown/set", 2), make_root(tmp_path / "private", 2)
    workspace = Workspace(Start(roots=(tmp_path / "shown",), confined=True))
    assert workspace.open({"data": [str(inside)]})
    for source in ({"data": [f"{inside}/../../private"]}, {"gt": [f"{inside}/gt"], "pred": [f"A={outside}/pred/good"]}):
        assert not workspace.open(source)
        assert "only the folders" in workspace.problem


def test_a_stale_address_still_opens_and_says_what_is_gone():
    workspace = Workspace(Start())
    workspace.restore("?image=gone&method=region-contrast")
    assert (workspace.image, workspace.method) == ("01_horses", "region-contrast")
    assert "gone" in workspace.problem
    for name in ("page", "dataset", "versus"):
        workspace.restore(f"?{name}=nope")
        assert "nope" in workspace.problem
        assert workspace.page == "audit"


def test_a_refused_address_is_kept_for_a_reload_and_for_other_options(tmp_path):
    root = make_root(tmp_path, 3)
    (root / "pred/good/01.png").unlink()
    workspace = Workspace(Start())
    workspace.restore(f"?data={root}")
    assert "--missing skip" in workspace.problem
    assert workspace.query == f"data={root}"
    assert workspace.apply({root.name: explorer.get_protocol(missing="skip")}, to_pending=True)
    assert len(workspace.current.cases) == 2
    assert "protocol=" in workspace.query


def test_a_refused_download_says_why_and_sends_nothing():
    workspace = Workspace(Start())
    button = ui.download("Table", "table.csv", lambda: explorer.samples("nope"), workspace)
    button._clicks += 1
    assert "nope" in workspace.problem
    assert button.data is None


def test_the_notebook_view_takes_arrays_and_can_be_shown_twice():
    from bokeh.document import Document

    pred, gt = blobs(0)
    view = explorer.audit({"A": pred, "B": pred / 255}, gt, image=pred)
    for document in (Document(), Document()):
        document.add_root(view.__panel__().get_root(document))
        assert document.get_model_by_name("outcome").renderers[0].data_source.data["image"][0].shape == gt.shape
    with pytest.raises(InputError, match="--logits"):
        explorer.audit(pred - 128.0, gt)


@pytest.mark.browser
def test_ten_tabs_keep_their_own_state(page):
    with served() as url:
        tabs = [page, *(page.context.new_page() for _ in range(9))]
        for number, tab in enumerate(tabs):
            tab.goto(f"{url}?page=learn&lesson={'size' if number % 2 else 'ridge'}")
        tabs[1].locator("[name=large]").press("End")
        tabs[1].get_by_text("first object: 69").wait_for()
        tabs[1].wait_for_url("**controls=large:69")
        tabs[0].get_by_role("button", name="Next ›").click()
        tabs[0].wait_for_url("**lesson=trust")
        for number, tab in enumerate(tabs[2:]):
            tab.get_by_text("first object: 13" if number % 2 else "Ridges broken: 1").wait_for()
            assert tab.url.endswith("size" if number % 2 else "ridge")
