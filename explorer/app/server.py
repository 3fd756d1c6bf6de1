"""Running the app."""

import contextlib
import errno
import gc
import logging
import os
import socket
import sys
import threading
import warnings
import webbrowser
from dataclasses import replace
from pathlib import Path

import panel as pn
from tornado.routing import Rule
from tornado.websocket import WebSocketClosedError

from explorer.app.data.drops import uploads_folder
from explorer.app.guard import Refusal, Unwelcome, is_loopback
from explorer.app.shell import session
from explorer.app.start import Start
from explorer.app.warming import Waiting, WarmUp
from explorer.data.datasets.bundled import samples
from explorer.data.datasets.confinement import confine
from explorer.data.formats.decode import EXTENSIONS, companions, split_extension
from explorer.data.masks.segments import json_files_near
from explorer.errors import InputError


def run_server(start: Start, *, host: str, port: int, browser: bool, max_upload_mb: int) -> None:
    shared, password = not is_loopback(host), os.environ.get("EXPLORER_PASSWORD", "")
    if shared and not password:
        raise InputError(
            f"Listening on {host} would let others read files through this app. Set EXPLORER_PASSWORD, "
            "or keep the default address and use an SSH tunnel."
        )
    start = replace(start, confined=shared, max_upload_mb=max_upload_mb)
    if shared:
        confine([*start.roots, *_given_tables(start), samples(), uploads_folder()])
    warm_up = WarmUp(start)
    logging.getLogger("bokeh.server.util").setLevel(logging.ERROR)  # It warns of "*" below; the guard checks origins.
    for name in ("asyncio", "bokeh.server.views.ws", "panel.io.document"):
        logging.getLogger(name).addFilter(_is_not_of_a_closed_tab)
    # The browser sometimes sends a part of the page back whole, where its id would do.
    warnings.filterwarnings("ignore", "reference already known")
    server = pn.io.server.get_server(
        lambda: session(start),
        address=host,
        port=_free_port(host, port),
        title="Segmentation Explorer",
        websocket_origin="*",
        location=False,
        check_unused_sessions_milliseconds=5000,
    )
    server._tornado.add_handlers(r".*", [Rule(Unwelcome(password), Refusal), Rule(warm_up, Waiting)])
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    url = f"http://{name}:{server.port}/"
    gc.set_threshold(700, 10, 10)  # The command raised it to start quickly, but closed tabs must be collected.
    server.start()
    print(f"Segmentation Explorer is at {url} (Ctrl+C stops it)", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.io_loop.start()


def _is_not_of_a_closed_tab(record: logging.LogRecord) -> bool:
    """Closing a tab while it is being written to is no fault."""
    error = record.exc_info[1] if record.exc_info else None
    return not (isinstance(error, WebSocketClosedError) or "as connection was closed" in record.getMessage())


def _given_tables(start: Start) -> set[Path]:
    """The tables and JSON files that the command line named, or that lie beside the data that it named."""
    cases = [case for dataset in start.datasets for case in dataset.cases]
    files = {path for case in cases for path in (case.gt, *case.preds.values()) if path}
    files |= {Path(value) for value in start.protocol.options.values() if isinstance(value, str) and "." in value}
    beside = {folder / "dataset.json" for case in cases for folder in case.gt.absolute().parents[:2]}
    beside |= {table for file in files for table in json_files_near(file)}
    beside |= {each for file in files for each in companions(file)}
    masks = set(EXTENSIONS) - {".geojson"}  # That one is read as text.
    return beside | {file for file in files if split_extension(file.name)[1] not in masks}


def _free_port(host: str, port: int) -> int:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise InputError(f"Cannot listen on {host} ({error.strerror}). Check --host.") from error
        print(f"note: port {port} is taken, so a free one is used.", file=sys.stderr)
        return 0
    return port
