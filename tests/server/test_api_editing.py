import asyncio
import json

import pytest

import stepwell
from stepwell.core.errors import ConflictError
from tests.server.api_support import segment, served

TEXT = "steps:\n  - {id: a, set: 1}\n"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with served(tmp_path_factory.mktemp("api")) as api:
        yield api


def save(api, name, source, base_version, *, expect=200, **fields):
    body = {"source": source, "baseVersion": base_version, **fields}
    return api.call("PUT", f"/templates/{segment(name)}", body, expect=expect)


def stored(api, name):
    template = api.get(f"/templates/{segment(name)}")
    return template["version"], template["source"]


def test_an_edit_of_an_older_version_is_refused_even_if_only_a_comment_came_between(api):
    assert save(api, "shared", TEXT, 0)["version"] == 1
    assert "shared" in [each["id"] for each in api.get("/launcher")["items"]]
    assert save(api, "shared", TEXT, 1)["version"] == 1
    assert save(api, "shared", f"# First.\n{TEXT}", 1)["version"] == 2
    refusal = save(api, "shared", f"# Second.\n{TEXT}", 1, expect=409)
    assert "is at version 2, and this edit began from version 1" in refusal["detail"]
    save(api, "shared", TEXT, 3, expect=409)
    assert stored(api, "shared") == (2, f"# First.\n{TEXT}")


def test_an_edit_does_not_overwrite_what_another_process_applied(api):
    save(api, "applied", TEXT, 0)
    api.cli.write("applied.yaml", f"# From a file.\n{TEXT}")
    api.cli("apply", "applied.yaml")
    save(api, "applied", f"# From the page.\n{TEXT}", 1, expect=409)
    assert stored(api, "applied") == (2, f"# From a file.\n{TEXT}")


def test_neither_a_new_template_nor_a_changed_id_replaces_another(api):
    save(api, "mine", TEXT, 0)
    save(api, "theirs", TEXT, 0)
    built_in = next(each["id"] for each in api.get("/templates")["items"] if each["isBuiltIn"])
    for name in ("theirs", built_in):
        assert "already exists" in save(api, name, f"# New.\n{TEXT}", 0, expect=409)["detail"]
    assert 'has the id "theirs"' in save(api, "mine", f"id: theirs\n{TEXT}", 1, expect=422)["detail"]
    assert stored(api, "mine") == stored(api, "theirs") == (1, TEXT)
    save(api, "absent", TEXT, 1, expect=404)


def test_a_text_with_an_error_is_refused_with_its_line(api):
    problems = save(api, "broken", "steps:\n  - {id: a, after: b, set: 1}\n", 0, expect=422)["problems"]
    assert [each["line"] for each in problems] == [2]
    api.get("/templates/broken", expect=404)


@pytest.mark.parametrize("name", ["", "x" * 300, "a\0b", "a/b", "."])
def test_an_id_that_cannot_be_had_is_no_server_error(api, name):
    body = {"source": TEXT, "baseVersion": 0}
    assert api.client.put(f"/api/v1/templates/{segment(name)}", json=body).status_code < 500


def test_the_text_is_stored_byte_for_byte(api):
    windows = "\ufeff" + TEXT.replace("\n", "\r\n").rstrip()
    save(api, "v1.2 é", windows, 0)
    assert stored(api, "v1.2 é") == (1, windows)
    # YAML has no escape for half of a character.
    escaped = json.dumps({"id": "team/json", "steps": [{"id": "a", "set": "🙂"}]})
    save(api, "team/json", escaped, 0, isJson=True)
    assert stored(api, "team/json") == (1, escaped)


def test_of_many_saves_of_one_version_over_several_connections_exactly_one_is_stored(tmp_path):
    async def race():
        async with stepwell.Workspace(tmp_path) as one, stepwell.Workspace(tmp_path) as other:
            for version in (0, 1):
                texts = [f"# {version} {number}\n{TEXT}" for number in range(8)]
                saves = [
                    (one, other)[number % 2].templates.save("raced", text, base_version=version)
                    for number, text in enumerate(texts)
                ]
                results = await asyncio.gather(*saves, return_exceptions=True)
                kept = [text for text, each in zip(texts, results, strict=True) if not isinstance(each, ConflictError)]
                assert kept == [await one.templates.export("raced")]

    asyncio.run(race())
