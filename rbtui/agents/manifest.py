"""ReviewBench's agent manifests."""

from collections.abc import Mapping
from typing import Any

from rbtui.agents.spec import DEFAULT_TIMEOUT_SECONDS, AgentSpec
from rbtui.core.errors import RbtuiError


def manifest_spec(manifest: Any, file_name: str) -> AgentSpec:
    """The agent that a decoded manifest describes.

    Any image is accepted, not only one in GitHub's registry, since images are retagged when they
    cross an air gap. Fields that only the public leaderboard needs are ignored.
    """
    if not isinstance(manifest, Mapping) or not (manifest.get("name") and manifest.get("image")):
        raise RbtuiError(
            f"{file_name} is not an agent manifest: it needs `name` and `image`.",
            "Give a file from ReviewBench's agents folder.",
        )
    try:
        name = manifest["name"]
        secrets = manifest.get("secrets") or {}
        return AgentSpec.from_json(
            {
                "address": name.strip() if isinstance(name, str) else name,
                "image": manifest["image"],
                "configuration": {
                    label["key"]: str(label["value"])
                    for label in manifest.get("configuration") or []
                },
                "timeout_seconds": float(
                    manifest.get("pr_timeout_seconds") or DEFAULT_TIMEOUT_SECONDS
                ),
                "endpoint": manifest.get("model_api_url") or "",
                "hosts": manifest.get("egress") or [],
                "secrets": secrets.get("env") or [],
                "secret_files": {path: path for path in secrets.get("files") or []},
            }
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise RbtuiError(
            f"{file_name} has a malformed `configuration`, `secrets` or `pr_timeout_seconds`.",
            "Check it against ReviewBench's manifest schema.",
        ) from error
    except RbtuiError as error:
        raise RbtuiError(f"{file_name}: {error.cause}", "Correct the manifest.") from error
