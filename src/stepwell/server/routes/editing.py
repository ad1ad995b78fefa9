"""Saving a template that others may be editing too."""

from pydantic import Field

from stepwell.server import answers
from stepwell.server.requests import RequestBody
from stepwell.server.routing import ChosenWorkspace, TemplateId, api_router

router = api_router("templates")


class TemplateEdit(RequestBody):
    source: str = Field(examples=["steps:\n  - {id: hello, script: echo hello}\n"])
    """The whole text. An `id` in it must be the one in the path."""
    base_version: int = Field(ge=0, le=2**31 - 1)
    """The version that the edit began from, or 0 for a new template."""
    is_json: bool = False
    """Reads the text as JSON, and not as YAML."""


@router.put("/templates/{template}")
async def save_template(
    workspace: ChosenWorkspace, template: TemplateId, body: TemplateEdit
) -> answers.TemplateSummary:
    """Stores the text, unless the template has changed since `baseVersion`. That is answered with 409."""
    saved = await workspace.templates.save(template, body.source, base_version=body.base_version, is_json=body.is_json)
    return answers.TemplateSummary.of(saved)
