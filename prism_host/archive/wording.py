"""What `prism export`, `prism index parity` and `prism migrate` all say."""

from collections.abc import Iterator

from prism_host.contract.arguments import JsonObject

AUTHORITY = "The database stays the authority: the exported files are a copy of it."


def describe_export(exported: JsonObject) -> Iterator[str]:
    yield (
        "Exported {records:,} records and {entities:,} entities to {folder} "
        "({written:,} files written, {removed:,} removed)."
    ).format_map(exported)
    if pid := exported.get("inside_project"):
        yield f"The folder is in the repository of {pid}, so it holds that project alone."
    for path in exported["kept"]:
        yield f"{path} is no longer part of the export. It was edited by hand, so it stays."
    if exported["copies"]:
        yield f"The files that were edited by hand are kept in {exported['copies']}."


def describe_parity(parity: JsonObject) -> Iterator[str]:
    asked = "{files:,} files, {queries} queries and {briefings} briefings".format_map(parity)
    if differences := parity["differences"]:
        yield f"Parity FAILED, with {len(differences)} difference(s) in {asked}:"
        yield from (f"  {difference}" for difference in differences)
    else:
        yield f"Parity holds: {asked} are the same in a scratch rebuild."
