"""Changing a few keys of a user's job file, and leaving the rest of its text as it is."""

import json
import shutil
import textwrap
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from cluedin_steward.atomic import copy_permissions, replacing
from cluedin_steward.errors import InputError, JobError
from cluedin_steward.job import dump_job, load_job
from cluedin_steward.user_files import read_bytes, text_and_encoding, without_code_fence

Data = Mapping[str, Any]


def save_into_job(path: Path, sections: Data) -> Path | None:
    """Set these top-level keys in a job file, which is created if need be. Returns a copy of the old file."""
    try:
        if not path.exists():
            with replacing(path) as draft:
                draft.write_text(_as_yaml(sections), encoding="utf-8")
            return None
        with replacing(path) as draft:
            draft.write_bytes(_edited(path, sections))
            _check(draft, path, sections)
            return _copy_of(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}), and is as it was.") from None


def _edited(path: Path, sections: Data) -> bytes:
    saved = read_bytes(path)
    text, encoding = text_and_encoding(saved)
    newline = "\r\n" if "\r\n" in text else "\n"
    body = without_code_fence(text).replace(newline, "\n")
    old = _as_written(path)
    try:
        # A job may have no-break spaces, or tabs if it is JSON. Plain spaces keep every place the same.
        root = yaml.compose(body.replace("\xa0", " ").replace("\t", " "), yaml.SafeLoader)
    except yaml.YAMLError:
        raise _cannot_be_changed(path) from None
    if isinstance(root, yaml.MappingNode) and root.flow_style:
        body = _flow_with_keys_set(body, root, sections)
    else:
        body = _with_keys_set(body.removesuffix("\n") + "\n", root, old, sections)
    # A byte order mark is what is left of the file once its text is taken away.
    mark = saved[: len(saved) - len(text.encode(encoding, "replace"))]
    return mark + body.replace("\n", newline).encode(encoding, "replace")


def _as_written(path: Path) -> dict[str, Any]:
    """Without `decisions`, whose path depends on the folder that the file is read from."""
    return {key: value for key, value in dump_job(load_job(path)).items() if key != "decisions"}


def _with_keys_set(text: str, mapping: yaml.Node | None, old: Data, new: Data, prunes: bool = False) -> str:
    """A key whose value stays keeps its text. With `prunes`, keys that `new` lacks are taken out."""
    entries = {key.value: (key, value) for key, value in (mapping.value if mapping else ())}
    indent = " " * min((key.start_mark.column for key, _ in entries.values()), default=0)
    end = _end_of_line(text, _end_of(mapping, text)) if mapping else len(text)
    added = {key: value for key, value in new.items() if key not in entries}
    text = text[:end] + (textwrap.indent(_as_yaml(added), indent) if added else "") + text[end:]
    # From the bottom up, so that each change leaves the places above it as they were.
    for name, (key, value) in reversed(entries.items()):
        if (name not in new and not prunes) or (name in new and name in old and old[name] == new[name]):
            continue
        is_block = isinstance(value, yaml.MappingNode) and not value.flow_style
        if is_block and new.get(name) and isinstance(new[name], Mapping):
            text = _with_keys_set(text, value, old.get(name) or {}, new[name], prunes=True)
            continue
        start, end = (
            key.start_mark.index - key.start_mark.column,
            max(_end_of(value, text), key.end_mark.index + 1),
        )
        lines = textwrap.indent(_as_yaml({name: new[name]}), indent) if name in new else ""
        comment = text[end : _end_of_line(text, end)].rstrip()
        if comment:
            lines = lines.replace("\n", comment + "\n", 1) if lines else f"{indent}{comment.strip()}\n"
        text = text[:start] + lines + text[_end_of_line(text, end) :]
    return text


def _flow_with_keys_set(text: str, mapping: yaml.Node, new: Data) -> str:
    """For a job that is written as JSON."""
    entries = {key.value: value for key, value in mapping.value}
    if added := {key: value for key, value in new.items() if key not in entries}:
        end = mapping.value[-1][1].end_mark.index if entries else mapping.start_mark.index + 1
        text = text[:end] + ", " * bool(entries) + json.dumps(added, ensure_ascii=False)[1:-1] + text[end:]
    for name, value in reversed(entries.items()):
        if name in new:
            written = json.dumps(new[name], ensure_ascii=False)
            text = text[: value.start_mark.index] + written + text[value.end_mark.index :]
    return text


def _end_of(node: yaml.Node, text: str) -> int:
    """Where a value's own text ends. YAML counts the comments below a block as part of it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip())


def _end_of_line(text: str, place: int) -> int:
    return text.index("\n", place) + 1


def _as_yaml(data: Data) -> str:
    # A mapping of plain values is given one line, as each field's weights are in a suggested job.
    written = yaml.safe_dump(dict(data), default_flow_style=None, sort_keys=False, allow_unicode=True)
    node = yaml.compose(written, yaml.SafeLoader)
    assert isinstance(node, yaml.MappingNode)
    for block in (node, *(value for _, value in node.value if isinstance(value, yaml.MappingNode))):
        block.flow_style = False
    return yaml.serialize(node, Dumper=yaml.SafeDumper, allow_unicode=True, width=10_000)


def _check(draft: Path, path: Path, sections: Data) -> None:
    """Anchors and other rare forms of YAML could make an edit say something else."""
    wanted = dump_job(load_job(_as_written(path) | dict(sections)))
    wanted.pop("decisions", None)
    try:
        is_right = _as_written(draft) == wanted
    except JobError:
        is_right = False
    if not is_right:
        raise _cannot_be_changed(path)


def _cannot_be_changed(path: Path) -> InputError:
    return InputError(
        f"{path} is written in a way that cannot be changed safely, so it is as it was. "
        "Start `steward review` again with --job and the name of a new file."
    )


def _copy_of(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    copy = next(name for name in names if not name.exists())
    copy.touch(mode=0o600)
    shutil.copyfile(path, copy)
    copy_permissions(path, copy)
    return copy
