"""The arguments of `prism_call`. They need Pydantic, which most conversations never load."""

from prism_host.protocol.arguments import Arguments, JsonObject


class CallArguments(Arguments):
    verb: str | None = None
    arguments: JsonObject | None = None
    describe: bool = False
