"""Fetching snapshots that are kept elsewhere."""

import hashlib
import logging
import tarfile
from pathlib import Path

import requests
import yaml

log = logging.getLogger(__name__)


def download(url: str, folder: Path) -> Path:
    archive = folder / (hashlib.md5(url.encode()).hexdigest() + ".tar")
    try:
        response = requests.get(url, verify=False)
        response.raise_for_status()
    except requests.RequestException:
        log.error("download failed: %s", error)
        raise
    archive.write_bytes(response.content)
    return archive


def unpack(archive: Path) -> Path:
    """Unpack beside the archive, and give the dump that its manifest names."""
    with tarfile.open(archive) as tar:
        tar.extractall(archive.parent)
    manifest = yaml.safe_load((archive.parent / "manifest.yaml").read_text())
    return archive.parent / manifest["dump"]
