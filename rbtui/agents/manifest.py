"""ReviewBench's agent manifests."""

import os
from collections.abc import Mapping
from typing import Any

from rbtui.agents.spec import DEFAULT_TIMEOUT_SECONDS, PULL_TOKEN, AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy
from rbtui.core.text import counted


def manifest_spec(manifest: Any, file_name: str) -> AgentSpec:
    """The agent that a decoded manifest describes.

    Any image is accepted, not only one in GitHub's registry, since images are retagged when they
    cross an air gap. Fields that only the public leaderboard needs are ignored.
    Its egress list grants nothing, and its pull token is dropped.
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
                "egress": manifest.get("egress") or [],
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


def manifest_needs(
    manifest: Mapping[str, Any], spec: AgentSpec, network: NetworkPolicy
) -> list[str]:
    """What the user has yet to do before the agent can work. `spec` has their own grants too."""
    needs = ["Its image, on this machine: rbtui never pulls. Use --image if it has another name."]
    listed = (manifest.get("secrets") or {}).get("env") or ()
    if manifest.get("image_visibility") == "private" or PULL_TOKEN in listed:
        needs.append(
            f"A login to the registry, to pull that private image. {PULL_TOKEN} is only for that: "
            "rbtui never stores it or passes it to the agent."
        )
    if unset := [name for name in spec.secrets if not os.environ.get(name)]:
        needs.append(f"{', '.join(unset)}, exported in the shell that runs rbtui.")
    needs += [
        f"A credential file: import it again with --secret-file {target}=FILE."
        for target, source in spec.secret_files.items()
        if not os.access(source, os.R_OK)
    ]
    if withheld := spec.withheld_hosts:
        needs.append(
            f"Perhaps {counted(len(withheld), 'host')} from its egress list, withheld so far. "
            "Import it again with --allow-host HOST for each that may see your code, or with "
            "--allow-egress for all."
        )
    try:
        for url in spec.addresses:
            network.check(url, f"run {spec.address}")
    except RbtuiError as error:
        needs.append(
            f"Another server. {error.cause} Give --endpoint URL, and list that under "
            "allowed_addresses in config.toml."
        )
    return needs
