"""Stands between a client and the S3 server of a test, to see its requests and to break some."""

import http.client
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CUT_SHORT, LOSE_THE_ANSWER = "cut short", "lose the answer"


class Proxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, upstream: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = upstream.removeprefix("http://")
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[tuple[str, str]] = []
        # Given the method and the path, it returns a status to answer with, one of the faults above, or None.
        self.fault: Callable[[str, str], int | str | None] = lambda method, path: None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def fail(self, pattern: str, fault: int | str) -> None:
        self.fault = lambda method, path: fault if re.search(pattern, path) else None

    def paths(self, method: str) -> list[str]:
        return [path for its, path in self.requests if its == method]


class Handler(BaseHTTPRequestHandler):
    server: Proxy
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self) -> None:
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        self.server.requests.append((self.command, self.path))
        fault = self.server.fault(self.command, self.path)
        if isinstance(fault, int):
            return self.send_error(fault)
        self.close_connection = fault is not None or len(body) < size
        if len(body) < size:
            return None
        upstream = http.client.HTTPConnection(self.server.upstream)
        upstream.request(self.command, self.path, body, dict(self.headers))
        answer = upstream.getresponse()
        content = answer.read()
        upstream.close()
        if fault == LOSE_THE_ANSWER:
            return self.send_error(500)
        self.send_response_only(answer.status)
        headers = {name.lower(): value for name, value in answer.getheaders() if name.lower() != "transfer-encoding"}
        for name, value in ({"content-length": str(len(content))} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault == CUT_SHORT else content)
        return None

    do_GET = do_PUT = do_HEAD = do_POST = do_DELETE = forward

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: object) -> None:
        pass
