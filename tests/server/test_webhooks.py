import json
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import httpx
import pytest

from stepwell.store.firings import KEPT_WITHOUT_A_RUN
from tests.support.cli import PATIENCE_SECONDS, wait_until
from tests.support.server import signature
from tests.support.sql import sql

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def hook(cli, trigger="webhook", steps="[{id: a, set: 1}]", more="", name="t"):
    cli("apply", cli.write(f"{name}.yaml", f"triggers: [{trigger}]\nsteps: {steps}\n{more}"))
    return cli("triggers", "list", name, "--json").json[0]["token"]


def log(cli):
    return cli("triggers", "log", "--json").json[::-1]


def test_any_bytes_verify_and_reach_the_run(cli, serve):
    token, server = hook(cli), serve()
    emoji = {"title": "🎉 naïve"}
    cases = [
        (json.dumps(emoji, ensure_ascii=False).encode(), {}, emoji),
        (b"\xef\xbb\xbf" + json.dumps(emoji, indent=1).encode().replace(b"\n", b"\r\n"), {}, emoji),
        (urlencode({"payload": json.dumps(emoji)}).encode(), FORM, emoji),
        (urlencode(emoji).encode(), FORM, emoji),
        (b'{"a": "b+c&d"}', FORM, {"a": "b+c&d"}),
        (b'{"a": "caf\xe9", "b": "\\ud800\\u0000"}', {}, {"a": "caf\ufffd", "b": "\ufffd\0"}),
        *((body, {}, None) for body in (b"", b"\xff\xfe\x00", b'{"cut', b"[NaN]", b"[" * 5000 + b"]" * 5000)),
    ]
    for body, headers, parsed in cases:
        answer = server.deliver(token, body, headers=headers | {"X-Event-Type": "made"})
        assert (answer.status_code, answer.json()["outcome"]) == (202, "started")
        payload = {"payload": parsed, "rawBody": body.decode(errors="replace"), "eventAction": "made"}
        assert server.ended(answer.json()["runId"])["trigger"] == {"eventType": "webhook", "payload": payload}


def test_each_answer_and_its_line_in_the_log(cli, serve):
    trigger = "{webhook: {}, match: {eventAction: [push]}, inputs: {n: '{{payload.n}}'}}"
    token = hook(cli, trigger, "[{id: a, set: '{{n}}'}]", "inputs: [{key: n, type: number}]")
    server, push = serve(), {"X-GitHub-Event": "push"}

    def deliver(body=b'{"n": "4"}', headers=push, **options):
        answer = server.deliver(token, body, key="same", headers=headers, **options)
        return answer.status_code, answer.json().get("outcome")

    assert server.deliver("0" * 48).status_code == server.deliver("%00/../x").status_code == 404
    assert server.anonymous.get(f"/webhooks/{token}").status_code == 405
    assert server.anonymous.post(f"/webhooks/{token}", content=b"unsigned-body").status_code == 401
    assert deliver(b"forged-body", secret="wrong") == deliver(headers={"X-Hub-Signature-256": b"\xe9"}) == (401, None)
    assert deliver(headers={"X-GitHub-Event": "ping"}) == (200, "filtered")
    assert deliver(b'{"n": "four"}') == (422, "bad input")
    cli("templates", "disable", "t")
    assert deliver() == (200, "template disabled")
    cli("templates", "enable", "t")
    assert [deliver(), deliver()] == [(202, "started"), (200, "duplicate")]
    cli("triggers", "disable", "t", "webhook")
    assert deliver() == (404, None)

    firings = log(cli)
    assert [(firing["outcome"], firing["replayable"]) for firing in firings] == [
        *[("bad signature", False)] * 3,
        *((outcome, True) for outcome in ("filtered", "bad input", "template disabled", "started")),
        ("duplicate", False),
    ]
    assert server.ended(firings[-1]["runId"])["state"] == {"a": 4}
    assert token not in server.stop().output + json.dumps(firings)
    stored = b"".join(path.read_bytes() for path in (cli.folder / ".stepwell").rglob("*") if path.is_file())
    assert b"forged-body" not in stored
    assert b"unsigned-body" not in stored


def test_only_a_verified_delivery_is_replayed_and_then_on_the_template_of_today(cli, serve):
    token, server = hook(cli, steps="[{id: a, set: old}]"), serve()
    server.deliver(token, secret="wrong")
    server.deliver(token, b'{"n": 1}', key="k")
    server.stop()
    forged, verified = (firing["id"] for firing in log(cli))
    assert "never verified" in cli("triggers", "replay", forged, expect=2).stderr
    hook(cli, steps="[{id: a, set: 'new {{payload.n}}'}]")
    assert cli("triggers", "replay", verified).stdout == "new 1\n"
    cli("templates", "disable", "t")
    assert cli("triggers", "replay", verified, "--json", expect=2).json["outcome"] == "template disabled"


def test_a_separate_secret_and_a_rotated_token(cli, serve):
    token = hook(cli, "{webhook: {secretEnv: HOOK}}", "[{id: a, script: 'echo \"${HOOK-}\"'}]")
    unset = hook(cli, "{webhook: {secretEnv: ABSENT}}", name="unset")
    server = serve(env={"HOOK": "a separate secret"})
    assert [server.deliver(each).status_code for each in (token, unset)] == [401, 401]
    assert server.deliver(unset, headers={"X-Hub-Signature-256": signature("", b"{}")}).status_code == 401
    assert "ABSENT is not set" in log(cli)[-1]["detail"]
    rotated = cli("triggers", "rotate", "t", "--json").json
    assert rotated["url"] == f"{server.url}/webhooks/{rotated['token']}"
    assert server.deliver(token, secret="a separate secret").status_code == 404
    assert server.deliver(rotated["token"], secret="a separate secret").status_code == 202


def test_fifty_at_once_start_one_run_and_neither_a_kill_nor_a_prune_forgets_the_key(cli, serve):
    token, servers = hook(cli), [serve(), serve()]
    with ThreadPoolExecutor(50) as pool:
        answers = list(pool.map(lambda n: servers[n % 2].deliver(token, key="once"), range(50)))
    assert sorted(answer.status_code for answer in answers) == [200] * 49 + [202]
    (run_id,) = {answer.json()["runId"] for answer in answers}
    servers[0].ended(run_id)
    for server in servers:
        server.kill()
    assert cli("prune", "--keep", "0", "--json").json["runIds"] == [run_id]
    restarted = serve()
    assert restarted.deliver(token, headers={"Idempotency-Key": "once"}).json()["outcome"] == "duplicate"
    assert sql(cli, "SELECT (SELECT count(*) FROM runs), (SELECT count(*) FROM deliveries)") == [(0, 0)]


def test_every_delivery_accepted_before_a_kill_ends_as_a_finished_run(cli, serve):
    token = hook(cli, steps="[{id: a, script: 'test -e go || sleep 0.2'}, {id: b, after: a, set: 1}]")
    server, accepted = serve(), []

    def send(sender):
        with pytest.raises(httpx.TransportError):  # noqa: PT012
            for n in range(100_000):
                accepted.append(server.deliver(token, key=f"{sender}-{n}").raise_for_status().json()["runId"])

    with ThreadPoolExecutor(4) as pool:
        senders = [pool.submit(send, sender) for sender in range(4)]
        wait_until(lambda: len(accepted) >= 150)
        server.kill()
    assert [sender.exception() for sender in senders] == [None] * 4
    unfinished = "SELECT id FROM runs WHERE status != 'completed'"
    assert sql(cli, unfinished)
    cli.write("go", "")
    serve()
    wait_until(lambda: not sql(cli, unfinished))
    assert set(accepted) <= {row[0] for row in sql(cli, "SELECT id FROM runs")}


def test_a_body_at_the_limit_is_taken(cli, serve):
    token, server = hook(cli, steps="[{id: a, if: 'payload | length > 26000000'}]"), serve()
    run_id = server.deliver(token, b'"' + b"x" * (25 * 2**20 - 2) + b'"').json()["runId"]
    wait_until(lambda: sql(cli, "SELECT id, status FROM runs") == [(run_id, "completed")])
    assert sql(cli, "SELECT route FROM steps") == [("true",)]


def test_malformed_oversized_and_slow_requests_get_a_4xx_and_hold_up_nobody(cli, serve):
    token, server = hook(cli), serve()
    head = f"POST /webhooks/{token} HTTP/1.1\r\nHost: x\r\n".encode()
    requests = [
        (b"\x16\x03\x01 not HTTP\r\n\r\n", 400),
        (head + b"Content-Length: -1\r\n\r\n", 400),
        (head + b"Content-Length: 99999999999\r\n\r\n", 413),
        (head + b"Transfer-Encoding: chunked\r\n\r\n2000000\r\n" + b"x" * (25 * 2**20 + 1), 413),
        (head + b"X-Long: " + b"x" * 66_000, 431),
        (head + b"Content-Length: 10\r\n\r\nhalf", 408),
        *[(head, 408), (b"", 408)] * 20,
    ]
    connections = [socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS) for _ in requests]
    for connection, (request, _) in zip(connections, requests, strict=True):
        connection.sendall(request)
    assert server.deliver(token).status_code == 202
    assert [int(connection.recv(12)[9:]) for connection in connections] == [status for _, status in requests]
    for connection in connections:
        connection.close()
    assert server.stop().stderr.count("\n") == 1


@pytest.mark.own_database
def test_a_flood_of_rejected_deliveries_cannot_fill_the_disk(cli, serve):
    token, database = hook(cli), cli.folder / ".stepwell/stepwell.db"
    size_before, server = database.stat().st_size, serve()
    server.deliver(token, key="first")

    def flood(_):
        for _ in range(KEPT_WITHOUT_A_RUN // 4 + 25):
            server.deliver(token, b"x" * 10_000, key="first")
            server.deliver(token, b"x" * 10_000, secret="wrong")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(flood, range(4)))
    kept = dict(sql(cli, "SELECT outcome, count(*) FROM firings GROUP BY outcome"))
    assert (kept["started"], kept["duplicate"]) == (1, KEPT_WITHOUT_A_RUN)
    assert 0 < kept["bad signature"] <= KEPT_WITHOUT_A_RUN
    server.stop()
    assert database.stat().st_size - size_before < 400_000
