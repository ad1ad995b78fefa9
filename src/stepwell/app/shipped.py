"""The built-in templates, as this version of Stepwell ships them."""

from collections.abc import Callable, Iterable
from functools import cached_property
from importlib.resources import files

from stepwell.core.declaration import Catalog
from stepwell.core.graph import Graph
from stepwell.domain.templates import Seed, StoredTemplate, TemplateSummary, fingerprint
from stepwell.domain.triggers import PipelineTrigger
from stepwell.formats.templates import template_from_text

# The switch is not in the files, so that a copy of one runs as it is.
_SHIPPED_ON = {"pr_review", "pr_merged_cleanup", "index_code", "skill_analysis", "meeting_summary"}
_GARBAGE_COLLECTOR = "pr_merged_cleanup"


class Shipped:
    """Parses a file only when its graph is asked for."""

    def __init__(self, catalog: Callable[[], Catalog]) -> None:
        self._catalog = catalog
        self._graphs: dict[str, Graph] = {}

    @cached_property
    def sources(self) -> dict[str, str]:
        """By id, in order."""
        return _texts(".yaml")

    @cached_property
    def tests(self) -> dict[str, str]:
        """The text of each one's test file, by id."""
        return _texts(".test.yaml")

    @property
    def fingerprints(self) -> dict[str, str]:
        return {template_id: fingerprint(source) for template_id, source in self.sources.items()}

    def seeds(self) -> list[Seed]:
        return [self._seed(template_id) for template_id in self.sources]

    def as_stored(self, template_id: str) -> StoredTemplate:
        """What seeding would store, for a folder that has no database yet."""
        seed = self._seed(template_id)
        name, description = seed.graph.definition.name or template_id, seed.graph.definition.description
        summary = TemplateSummary(template_id, name, seed.is_enabled, True, 1, description)
        return StoredTemplate(summary, seed.graph, seed.source)

    def triggers(self, template_ids: Iterable[str]) -> list[PipelineTrigger]:
        """Likewise."""
        rows = []
        for template_id, seed in ((each, self._seed(each)) for each in template_ids):
            for trigger in sorted(seed.graph.definition.triggers, key=lambda each: each.event_type):
                is_on = trigger.schedule is None or seed.forces_schedule
                rows.append(PipelineTrigger(template_id, trigger.event_type, is_on, seed.is_enabled, trigger))
        return rows

    def _seed(self, template_id: str) -> Seed:
        source = self.sources[template_id]
        if template_id not in self._graphs:
            self._graphs[template_id] = template_from_text(source, f"{template_id}.yaml", self._catalog()).graph
        return Seed(self._graphs[template_id], source, template_id in _SHIPPED_ON, template_id == _GARBAGE_COLLECTOR)


def _texts(suffix: str) -> dict[str, str]:
    """No id holds a dot, so all from the first one on is the suffix."""
    found = sorted(files("stepwell.builtin").iterdir(), key=lambda each: each.name)
    named = ((each.name.partition(".")[0], each) for each in found)
    return {name: each.read_text("utf-8") for name, each in named if each.name == name + suffix}
