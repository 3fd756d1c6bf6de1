"""Turning away requests that the server is not meant for."""

import base64
import binascii
import hmac
import ipaddress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from tornado.httputil import HTTPServerRequest
from tornado.routing import Matcher
from tornado.web import RequestHandler


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass
class Unwelcome(Matcher):
    """Matches the requests to refuse.

    Without a password, the Host must be loopback: otherwise a web page could reach this server by
    pointing its own name at 127.0.0.1. Either way, a page may open only its own origin's socket.
    """

    password: str = ""

    def status(self, request: HTTPServerRequest) -> int | None:
        origin = request.headers.get("Origin")
        if origin is not None and urlsplit(origin).netloc.lower() != request.host.lower():
            return 403
        if not self.password:
            return None if is_loopback(request.host_name) else 403
        try:
            given = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic "))
        except (binascii.Error, ValueError):
            return 401
        return None if hmac.compare_digest(given.partition(b":")[2], self.password.encode()) else 401

    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        status = self.status(request)
        return None if status is None else {"target_kwargs": {"status": status}}


class Refusal(RequestHandler):
    def initialize(self, status: int) -> None:
        self._refusal = status

    def prepare(self) -> None:
        self.set_status(self._refusal)
        self.set_header("Content-Type", "text/plain")
        if self._refusal == 401:
            self.set_header("WWW-Authenticate", 'Basic realm="Segmentation Explorer", charset="UTF-8"')
            self.finish("Give the server's password, with any user name.")
        else:
            self.finish(
                "Open Segmentation Explorer at the address that it printed, such as http://localhost:5006. "
                "Behind a proxy, set EXPLORER_PASSWORD, and have the proxy pass on the Host header unchanged."
            )
