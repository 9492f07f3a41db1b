"""Find the GGUF file for a model's name, downloading and converting it if need be."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from tqdm import tqdm

from ...errors import ConfigError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT_REVISION = "31b70e2e869a7173562077fd711b654946d38674"
# Part of each converted file's name. Raise it when the converter's output changes.
CONVERSION = 1


def obtain(name: str, project: Path, cache: Path) -> Path:
    """`name` is a GGUF file, a folder of safetensors, `owner/model` or `owner/model/file.gguf`."""
    local = project / os.path.expanduser(name)  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    if local.is_file():
        return local
    if local.is_dir():
        stamps = [(file.name, file.stat().st_mtime_ns) for file in sorted(local.iterdir())]
        return _converted(local, f"{local.resolve()}{stamps}", cache)
    parts = name.split("/", 2)
    if name.startswith((".", "~", "/")) or len(parts) != (3 if name.lower().endswith(".gguf") else 2):
        raise ConfigError(f"there is no file {local}, and a hub's name is owner/model or owner/model/file.gguf")
    if len(parts) == 3:
        return _download("/".join(parts[:2]), parts[2])
    return _converted(name, f"{name}@{_revision(name)}", cache)


def _converted(source: Path | str, identity: str, cache: Path) -> Path:
    digest = hashlib.sha256(f"{CONVERSION} {identity}".encode()).hexdigest()[:12]
    target = cache / "models" / f"{Path(source).name}-{digest}.gguf"
    if target.is_file():
        return target
    from .convert import can_convert, convert

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if target.is_file():
            return target
        files = [] if isinstance(source, Path) else _files_of(source)
        if ready := [file for file in files if file.endswith(".gguf")]:
            raise ConfigError(
                f"name one of its files, such as {source}/{min(ready, key=lambda f: 'Q4' not in f.upper())}"
            )
        folder = source if isinstance(source, Path) else _download_all(source, files, ".json")
        if not can_convert(folder):
            raise ConfigError("only models built like SmolLM2 can be converted, so name a GGUF file of this one")
        if isinstance(source, str):
            _download_all(source, files, ".safetensors")
        # The lock's holder overwrites whatever an interrupted run left here.
        partial = target.with_suffix(".partial")
        with tqdm(total=1, desc="Converting the model, once", bar_format="{l_bar}{bar}| {remaining}") as bar:
            convert(folder, partial, lambda done: bar.update(done - bar.n))
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    return target


def _revision(repository: str) -> str:
    return DEFAULT_REVISION if repository == DEFAULT_MODEL else "main"


def _files_of(repository: str) -> list[str]:
    from huggingface_hub import model_info

    return [file.rfilename for file in model_info(repository, revision=_revision(repository)).siblings or ()]


def _download_all(repository: str, files: list[str], suffix: str) -> Path:
    wanted = [file for file in files if file.endswith(suffix) and "/" not in file]
    if not wanted:
        raise ConfigError(f"it has no {suffix} files")
    return [_download(repository, file) for file in wanted][-1].parent


def _download(repository: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download  # pyright: ignore[reportUnknownVariableType]

    with suppress(FileNotFoundError):
        return Path(hf_hub_download(repository, file, revision=_revision(repository), local_files_only=True))
    return Path(hf_hub_download(repository, file, revision=_revision(repository)))
