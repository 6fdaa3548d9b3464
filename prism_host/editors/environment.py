"""The variables that Codex and Gemini withhold from a server unless its entry names them.

They hold secrets or change with each login, so an entry has their names and never their values.
"""

from prism_host.editors.config import ConfigFile, Settings
from prism_host.editors.known import Target

# Gemini withholds those that look like a secret.
_SECRET: tuple[str, ...] = ("PRISM_TOKEN", "PRISM_SECRET_KEY", "SSH_AUTH_SOCK")
# Codex withholds all but a few, such as HOME and PATH.
_NEEDED: tuple[str, ...] = (
    *_SECRET,
    *("PRISM_URL", "PRISM_AGENT_IDENTITY", "PRISM_CONDA_CHANNEL"),
    *("PRISM_DATABASE_URL", "PRISM_REDIS_URL", "PRISM_NEO4J_URL"),
    # What git needs to clone as the person does.
    *("GIT_SSH_COMMAND", "XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS"),
    *("SSL_CERT_FILE", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "no_proxy"),
)


def pass_on(config: ConfigFile, target: Target, entry: Settings) -> None:
    missing = _withheld(target, entry)
    if target.client == "codex":
        config.section(entry, "env_vars", list).extend(missing)
    elif missing:
        config.section(entry, "env", dict).update({name: f"${{{name}}}" for name in missing})


def drift(target: Target, entry: Settings) -> str:
    missing = _withheld(target, entry)
    return f"It does not pass on {missing[0]}." if missing else ""


def _withheld(target: Target, entry: Settings) -> list[str]:
    match target.client:
        case "codex":
            needed, named = _NEEDED, entry.get("env_vars")
        case "gemini":
            needed, named = _SECRET, entry.get("env")
        case _:
            return []
    return [name for name in needed if not isinstance(named, list | dict) or name not in named]
