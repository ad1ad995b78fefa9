"""Outlines a text that is being typed, and so may have any error."""

from stepwell.app.outlines import Entry, Outline, closing_entry, outline_of
from stepwell.core.declaration import Catalog
from stepwell.core.definition import StepDefinition
from stepwell.core.errors import InvalidFileError, shortened
from stepwell.core.fitting import value_at
from stepwell.core.graph import FINALLY
from stepwell.core.validation.draft import TOO_MANY_STEPS, Draft
from stepwell.core.validation.step_reader import read_steps
from stepwell.core.values import Json
from stepwell.formats import control_center
from stepwell.formats.document import Document
from stepwell.formats.parsing import parse


def outline_of_text(text: str, file: str, catalog: Catalog) -> Outline:
    """Has a `problem`, and no steps, only if the text cannot be parsed or is past a limit."""
    try:
        document = parse(text, file)
        if control_center.is_export(document):
            document = control_center.translate(document, catalog)
    except InvalidFileError as error:
        return Outline([], [], error.problems[0])
    draft = Draft(catalog)
    read_steps(draft, document.data, document.spelling)
    if refusals := [problem for problem in draft.problems if problem.message == TOO_MANY_STEPS]:
        return Outline([], [], next(each for each in document.placed(refusals) if each.message == TOO_MANY_STEPS))
    entries = _entries(draft, document)
    if None in draft.inner and all(entry.step.id != FINALLY for entry in entries):
        entries.append(closing_entry(_entries(draft.inner[None], document), document.line_of((FINALLY,))))
    return outline_of(entries, catalog)


def _entries(draft: Draft, document: Document) -> list[Entry]:
    entries, ids = [], {step.id for step in draft.definition.steps}
    for index, step in enumerate(draft.definition.steps):
        location = (*draft.location, index)
        typed = _as_typed(step, value_at(document.data, location), ids) if index in draft.damaged else step
        members = _entries(draft.inner[index], document) if index in draft.inner else None
        entries.append(Entry(typed, document.line_of(location), members))
    return entries


def _as_typed(step: StepDefinition, raw: Json, ids: set[str]) -> StepDefinition:
    """Validation drops a whole key for one flaw, such as a space in an id, or one bad entry in `after`."""
    if not isinstance(raw, dict):
        return step
    name, after = raw.get("id"), raw.get("after")
    if isinstance(name, str) and name and "/" not in name and (name := shortened(name, 200)) not in ids:
        ids.add(name)
        step = step.model_copy(update={"id": name})
    if isinstance(after, list) and not step.after:
        step = step.model_copy(update={"after": [each for each in after if isinstance(each, str)]})
    return step
