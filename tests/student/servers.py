"""Stand-ins for a real server, on loopback."""

import contextlib
import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from looplab.scripted import ScriptedModel

KEY = "made-up-key"


def pointing_at(port, key=KEY):
    return {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}", "ANTHROPIC_API_KEY": key}


@contextlib.contextmanager
def serving(answer):
    """Serve `answer(handler, body)`, and give the environment that points at it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            with contextlib.suppress(ConnectionError):
                answer(self, self.rfile.read(int(self.headers["content-length"])))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield pointing_at(server.server_port)
        finally:
            server.shutdown()


def send(handler, status, body, headers):
    handler.send_response(status)
    for name, value in {"content-length": len(body), "retry-after-ms": 1, **headers}.items():
        handler.send_header(name, str(value))
    handler.end_headers()
    handler.wfile.write(body)


@contextlib.contextmanager
def scripted(*replies):
    """The scripted model behind a socket, with a key to check and compressed replies."""
    model = ScriptedModel(replies)

    def answer(handler, body):
        if handler.headers["authorization"] != f"Bearer {KEY}":
            return send(handler, 401, b"{}", {"content-type": "application/json"})
        response = model.client._client.post(f"http://scripted.invalid{handler.path}", content=body)
        headers = {"content-type": response.headers["content-type"], "content-encoding": "gzip"}
        return send(handler, response.status_code, gzip.compress(response.read()), headers)

    with serving(answer) as env:
        yield model, env
