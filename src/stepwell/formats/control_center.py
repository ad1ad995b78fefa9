"""Translates Control Center's JSON export into a template document."""

from dataclasses import replace

from stepwell.core.declaration import Catalog
from stepwell.core.definition import InputDefinition, StepDefinition
from stepwell.core.errors import Location, Problem, shortened
from stepwell.core.fitting import keys_of
from stepwell.core.values import Json, as_text, describe
from stepwell.domain.shell import SCRIPT_BODY
from stepwell.formats.document import Document, refusal

_OLDER_BODY_KEYS = {
    "pipeline.promptAgent": "conversation.promptAgent",
    "messaging.postChannel": "messaging.postSpace",
    "flow.forEach": "conversation.promptAgent",
}
_TEMPLATE_KEYS = {"template_id": "id", "name": "name", "description": "description", "is_enabled": "isEnabled"}
_STEP_KEYS = frozenset(keys_of(StepDefinition)) - {"id", "after", "kind", "bodyKey"}
_MAY_BE_BLANK = ("script", "prompt", "set")
_INPUT_KEYS = frozenset(keys_of(InputDefinition))


def is_export(document: Document) -> bool:
    return isinstance(document.data, dict) and "export_schema" in document.data


def translate(export: Document, catalog: Catalog) -> Document:
    """The same template in Stepwell's own keys. Its lines still point into the export."""
    return _Translation(export, catalog).template()


class _Translation:
    def __init__(self, export: Document, catalog: Catalog) -> None:
        self._export = export
        self._catalog = catalog
        self._body_keys = {key for body in catalog.values() for key in body.step_keys}
        self._result = replace(export, data=None, retained=[*export.retained, export.data])

    def template(self) -> Document:
        source = self._export.data
        if source["export_schema"] != 1:
            message = f"export_schema is {describe(source['export_schema'])}, and only 1 can be read. Export it as 1."
            raise refusal(self._export.file or "", self._export.line_of(("export_schema",)), message)
        template = self._result.data = self._renamed(source, _TEMPLATE_KEYS | {"inputs": "inputs", "steps": "steps"})
        for key, translate_entry in (("inputs", self._input), ("steps", self._step)):
            if isinstance(entries := template.get(key), list):
                template[key] = [translate_entry(n, e) if isinstance(e, dict) else e for n, e in enumerate(entries)]
                self._result.lines[id(template[key])] = self._export.lines[id(entries)]
        self._warn_of_unconnected_steps(template.get("steps"))
        return self._result

    def _warn_of_unconnected_steps(self, entries: Json) -> None:
        steps = [step for step in entries if isinstance(step, dict)] if isinstance(entries, list) else []
        if self._result.problems or not any(step.get("kind") == "trigger" for step in steps):
            return
        for index, step in enumerate(entries):
            if isinstance(step, dict) and not step["after"] and step.get("kind") != "trigger":
                name = describe(step.get("id"))
                message = f"step {name} has no edge into it, so it runs at the start. Connect it, or remove it."
                self._result.problems.append(Problem(message, ("steps", index), "warning"))

    def _input(self, _: int, source: dict[str, Json]) -> dict[str, Json]:
        declared = self._renamed(source, {key: key for key in _INPUT_KEYS} | {"defaultValue": "default"})
        if declared.get("default") == "" and declared.get("type") in ("number", "boolean", "select"):
            del declared["default"]
        return declared

    def _step(self, index: int, source: dict[str, Json]) -> dict[str, Json]:
        step = self._renamed(source, {"id": "id", "kind": "kind", "body_key": "bodyKey", "triggers": "after"})
        step["after"] = self._edges(index, source)
        if step.get("bodyKey") == "":
            del step["bodyKey"]
        is_for_each = step.get("bodyKey") == "flow.forEach" or step.get("kind") == "forEach"
        if isinstance(body_key := step.get("bodyKey"), str):
            step["bodyKey"] = _OLDER_BODY_KEYS.get(body_key, body_key)
        self._take_config(index, source, step)
        step.setdefault("outputKey", None)
        if step.get("kind") == "join":
            step["evenIfSkipped"] = True
        extras = step["extras"] if isinstance(step.get("extras"), dict) else {}
        if step.get("bodyKey") == SCRIPT_BODY and extras.get("spaceId") is None:
            step.setdefault("cwd", "{{$run.dir}}")
        if is_for_each:
            step["kind"] = "forEach"
            step.setdefault("forEach", extras.pop("iterableKey", None) or "items")
            step.setdefault("itemKey", extras.pop("itemKey", None) or "item")
        return step

    def _take_config(self, index: int, source: dict[str, Json], step: dict[str, Json]) -> None:
        config = source.get("config") or {}
        if not isinstance(config, dict):
            self._report(("steps", index, "config"), f"config must be an object, not {describe(config)}.")
            return
        has_body = step.get("kind") not in ("trigger", "terminal")
        body = self._catalog.get(as_text(step.get("bodyKey")))
        taken = _STEP_KEYS | set(() if not has_body else body.step_keys if body else self._body_keys)
        # A form field that was left blank is exported as "".
        self._renamed(config, {key: key for key in taken if config.get(key) != "" or key in _MAY_BE_BLANK}, into=step)
        for key in config:
            # Its editor keeps the keys of a body that a step once had.
            if key not in taken and key not in self._body_keys and config[key] not in (None, "", [], {}):
                line = self._export.line_of(("steps", index, "config", key))
                message = f'config has the key "{shortened(key)}", which Stepwell ignores. Remove it.'
                self._result.problems.append(Problem(message, severity="warning", line=line))
        if isinstance(step.get("extras"), dict):
            step["extras"] = self._renamed(step["extras"], {key: key for key in step["extras"]})

    def _edges(self, index: int, source: dict[str, Json]) -> list[str]:
        entries, waited = source.get("triggers") or [], source.get("wait_for_step_ids") or []
        if not isinstance(entries, list) or not isinstance(waited, list) or not all(map(_is_edge_set, entries)):
            shape = 'triggers must be a list such as [{"source_step_ids": ["a"]}], and wait_for_step_ids a list of ids.'
            self._report(("steps", index, "triggers"), shape)
            return []
        edges = [(as_text(s), entry.get("route_key")) for entry in entries for s in entry["source_step_ids"]]
        named = {step_id for step_id, _ in edges}
        edges += [(step_id, None) for step_id in map(as_text, waited) if step_id not in named]
        return [step_id if route in (None, "") else f"{step_id}.{as_text(route)}" for step_id, route in edges]

    def _renamed(self, source: dict[str, Json], names: dict[str, str], into: Json = None) -> dict[str, Json]:
        """The named keys that are not null, with their lines and spellings."""
        target: dict[str, Json] = {} if into is None else into
        lines: Json = self._result.lines.setdefault(id(target), {})
        for old, value in source.items():
            if old in names and value is not None:
                target[names[old]] = value
                lines[names[old]] = self._export.lines[id(source)][old]  # type: ignore[call-overload]
                if (text := self._export.spellings.get((id(source), old))) is not None:
                    self._result.spellings[id(target), names[old]] = text
        return target

    def _report(self, location: Location, message: str) -> None:
        self._result.problems.append(Problem(message, line=self._export.line_of(location)))


def _is_edge_set(entry: Json) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("source_step_ids"), list)
