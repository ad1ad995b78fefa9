"""Temporal's development server has no TLS, so a relay on loopback stands before it, as a proxy would."""

import select
import socket
import ssl
import subprocess
import threading
from contextlib import suppress

import pytest

from tests.support.cluster import Worker


@pytest.fixture
def front(temporal, tmp_path):
    subject = "-subj /CN=localhost -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
    make = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert {subject}"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    context.set_alpn_protocols(["h2"])

    def relay(plain):
        with (
            suppress(OSError),
            context.wrap_socket(plain, server_side=True) as client,
            socket.create_connection(("127.0.0.1", temporal.port)) as server,
        ):
            while True:
                source = client if client.pending() else select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (server if source is client else client).sendall(data)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=relay, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)


def test_the_sdks_variables_set_up_tls_and_the_key_is_a_secret(cli, front, tmp_path):
    cli.write("stepwell.yaml", f"temporal: {{address: '{front}'}}")
    assert "TEMPORAL_TLS_*" in cli("worker", expect=2).stderr
    cli.environment |= {"TEMPORAL_API_KEY": "a-key-for-this-test", "TEMPORAL_TLS_SERVER_NAME": "localhost"}
    assert "its certificate is not trusted" in cli("worker", expect=2).stderr
    cli.environment["TEMPORAL_TLS_SERVER_CA_CERT_PATH"] = tmp_path / "absent"
    assert "the TEMPORAL_* variables cannot be used" in cli("worker", expect=2).stderr
    cli.environment["TEMPORAL_TLS_SERVER_CA_CERT_PATH"] = tmp_path / "cert"
    worker = Worker(cli).ready()
    assert cli.run("steps: [{id: a, script: 'echo $TEMPORAL_API_KEY'}]").json["state"] == {"a": "***"}
    worker.stop()
