"""The backup file: a zip of SQLite databases, with a manifest of their checksums."""

import os
import shutil
import zipfile
import zlib
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, ValidationError

from core.audit.exporting import sha256_of
from core.shared.errors import BadInput
from core.shared.value import Value

DESK, SANDBOX, MANIFEST = "desk.db", "sandbox.db", "manifest.json"
_LARGEST_MANIFEST = 100_000


class BadBackup(BadInput):
    def __init__(self, file: Path, cause: str) -> None:
        super().__init__(f"{file} cannot be restored: {cause}. Nothing was changed.")


class Manifest(Value):
    model_config = ConfigDict(extra="ignore")

    kind: Literal["refund-desk-backup"] = "refund-desk-backup"
    desk_id: str
    format: str
    taken_at: datetime
    sha256: dict[str, str] = {}


def pack(folder: Path, manifest: Manifest, file: Path) -> None:
    """`file` appears whole or not at all. `folder` must be on its disk."""
    names = [name for name in (DESK, SANDBOX) if (folder / name).exists()]
    manifest = manifest.replace(sha256={name: sha256_of(folder / name) for name in names})
    partial = folder / "backup.partial"
    partial.touch(mode=0o600)
    with partial.open("wb") as stream:
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
            for name in names:
                archive.write(folder / name, name)
        stream.flush()
        os.fsync(stream.fileno())
    partial.replace(file)


def unpack(file: Path, folder: Path) -> Manifest:
    try:
        with zipfile.ZipFile(file) as archive:
            with archive.open(MANIFEST) as stream:
                manifest = Manifest.model_validate_json(stream.read(_LARGEST_MANIFEST))
            for name in (DESK, *({SANDBOX} & set(manifest.sha256))):
                if (size := archive.getinfo(name).file_size) > shutil.disk_usage(folder).free:
                    raise BadBackup(file, f"it needs {size / 2**20:,.0f} MB, and the disk has less free")
                archive.extract(name, folder)
                if sha256_of(folder / name) != manifest.sha256.get(name):
                    raise BadBackup(file, f"its {name} does not match its checksum")
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValidationError, RuntimeError):
        raise BadBackup(file, "it is cut off, damaged, or not a Refund Desk backup") from None
    return manifest
