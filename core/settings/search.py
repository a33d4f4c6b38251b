from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, field_validator


class SearchSettings(BaseModel):
    chroma_url: str | None = Field(default=None, repr=False)
    judge: Literal["model", "off"] = "model"
    judge_folder: Path | None = None

    @field_validator("chroma_url")
    @classmethod
    def _chroma_is_a_web_address(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0):
            raise ValueError("it must be an address such as http://127.0.0.1:8000")
        return url

    @field_validator("judge_folder")
    @classmethod
    def _folder_holds_the_judge(cls, folder: Path | None) -> Path | None:
        if folder is None:
            return None
        folder = folder.expanduser().absolute()
        for name in ("tokenizer.json", "model.safetensors"):
            if not (folder / name).is_file():
                raise ValueError(f"{folder} has no {name}")
        return folder
