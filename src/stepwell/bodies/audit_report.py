"""Audits, in words. The verdict is "clean" only if every file was checked and nothing was skipped."""

from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from stepwell.core.errors import counted, shortened
from stepwell.domain.audits import Audit, Ecosystem, Finding, Manifests

_LONGEST_SUMMARY = 200


def report(manifests: Manifests, audits: Sequence[Audit], errors: Mapping[str, str]) -> str:
    every = list(_one_for_each_file(manifests, audits, errors))
    where = f"commit {manifests.commit[:12]}" if manifests.commit else "the files on disk"
    parts = [f"# Dependency audit of {manifests.name}, from {where}", _verdict(every)]
    for audit in sorted(every, key=lambda each: (not each.findings, not each.failure, each.path)):
        if lines := [_plain(line) for line in _about(audit)]:
            parts += [f"## {_plain(audit.path)}", "\n".join(lines)]
    return "\n\n".join(parts)


def _one_for_each_file(manifests: Manifests, audits: Sequence[Audit], errors: Mapping[str, str]) -> Iterator[Audit]:
    by_path = {audit.path: audit for audit in audits}
    for ecosystem in get_args(Ecosystem):
        failure = f"its auditor failed: {errors[ecosystem]}" if ecosystem in errors else "no step has audited it."
        yield from (by_path.get(path) or Audit(path=path, failure=failure) for path in getattr(manifests, ecosystem))
    yield from (Audit(path=path, failure="there is no auditor for its ecosystem.") for path in manifests.other)


def _verdict(audits: Sequence[Audit]) -> str:
    if not audits:
        return "Nothing to audit: no manifest of Python, npm, Cargo or Go was found."
    found, checked = sum(len(each.findings) for each in audits), sum(each.checked for each in audits)
    failed, partial = sum(bool(each.failure) for each in audits), sum(bool(each.skipped) for each in audits)
    gaps = [f"Could not check {counted(failed, 'file')}."] if failed else []
    gaps += [f"Dependencies were skipped in {counted(partial, 'file')}."] if partial else []
    packages = counted(checked, "package")
    if found:
        return " ".join([f"Vulnerable: {counted(found, 'finding')} in {packages} checked.", *gaps])
    if gaps:
        return " ".join([f"Incomplete: {packages} checked{', with no finding' if checked else ''}.", *gaps])
    if checked:
        return f"Clean: no known vulnerability in {packages}."
    return "Nothing to audit: the manifests declare no dependency."


def _about(audit: Audit) -> Iterator[str]:
    if audit.failure:
        yield f"Could not check: {audit.failure}"
    elif audit.scanner:
        found = counted(len(audit.findings), "finding") if audit.findings else "no finding"
        yield f"{audit.scanner} checked {counted(audit.checked, 'package')} that it lists, with {found}."
    yield from map(_finding, audit.findings)
    yield from (f"- Skipped {each}" for each in audit.skipped)


def _finding(finding: Finding) -> str:
    severity = f" ({finding.severity})" if finding.severity else ""
    sentences = (shortened(finding.summary.strip(), _LONGEST_SUMMARY).rstrip("."), finding.fix)
    said = "".join(f" {each}." for each in sentences if each)
    return f"- {finding.package} {finding.version}: {finding.advisory}{severity}.{said}"


def _plain(text: str) -> str:
    """On one line, so that neither a path nor an advisory can pose as a part of the report."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())
