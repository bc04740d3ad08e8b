"""Changing a few keys of a user's job file, and leaving the rest of its text as it is."""

import io
import json
import re
import shutil
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedMap, CommentedSeq, YAMLError

from cluedin_steward.disk.atomic import copy_permissions, replacing
from cluedin_steward.disk.user_files import read_bytes, text_and_encoding, without_code_fence
from cluedin_steward.errors import InputError, JobError
from cluedin_steward.job import dump_job, load_job

Data = Mapping[str, Any]

_COMMENT = re.compile(r"(?<!\S)#.*\S")
_OUTSIDE_A_SECTION = re.compile(r"\s*$|#|\.\.\.")


def save_into_job(path: Path, sections: Data) -> Path | None:
    """Set these top-level keys in a job file, which is created if need be. Returns a copy of the old file."""
    try:
        if not path.exists():
            with replacing(path) as temporary:
                temporary.write_text(_rewritten("", sections), encoding="utf-8")
            return None
        with replacing(path) as temporary:
            temporary.write_bytes(_edited(path, sections))
            _check(temporary, path, sections)
            return _copy_of(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}), and is as it was.") from None


def _edited(path: Path, sections: Data) -> bytes:
    saved = read_bytes(path)
    text, encoding = text_and_encoding(saved)
    newline = "\r\n" if "\r\n" in text else "\n"
    body = without_code_fence(text).replace(newline, "\n")
    try:
        body = _with_sections(body, sections)
    except YAMLError:
        raise _cannot_be_changed(path) from None
    # A byte order mark is what is left of the file once its text is taken away.
    mark = saved[: len(saved) - len(text.encode(encoding, "replace"))]
    return mark + body.replace("\n", newline).encode(encoding, "replace")


def _as_written(path: Path) -> dict[str, Any]:
    """Without `decisions`, whose path depends on the folder that the file is read from."""
    return {key: value for key, value in dump_job(load_job(path)).items() if key != "decisions"}


def _with_sections(text: str, sections: Data) -> str:
    """Only the lines of these sections are written again, because a round trip tidies all that it reads."""
    with suppress(ValueError):
        return json.dumps(json.loads(text) | dict(sections), indent=2, ensure_ascii=False) + "\n"
    # A job that was copied from a web page may be spaced with no-break spaces.
    plain = text.replace("\xa0", " ").removesuffix("\n") + "\n"
    root = YAML().compose(plain)
    if root.flow_style:
        return _rewritten(plain, sections)
    lines, plain_lines = (re.findall(r".*\n", each) for each in (text + "\n" * (text[-1] != "\n"), plain))
    starts = {key.value: key.start_mark.line for key, _ in root.value}
    indent = " " * root.start_mark.column
    for name in reversed([*starts, *(name for name in sections if name not in starts)]):
        if name in sections:
            start = starts.get(name, len(plain_lines))
            end = min((line for line in starts.values() if line > start), default=len(plain_lines))
            while _OUTSIDE_A_SECTION.match(plain_lines[end - 1]):
                end -= 1
            old = textwrap.dedent("".join(plain_lines[start:end]))
            lines[min(start, end) : end] = [textwrap.indent(_rewritten(old, {name: sections[name]}), indent)]
    return "".join(lines)


def _rewritten(text: str, sections: Data) -> str:
    yaml, written = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 10_000
    if indents := re.findall(r"(?m)^ +(?=\w)", text):
        yaml.indent(mapping=max(2, len(indents[0])))
    document = yaml.load(text) or CommentedMap()
    for name, value in sections.items():
        document[name] = _updated(document.get(name), value)
    yaml.dump(document, written)
    # A comment goes with a key that is removed, and ruamel.yaml drops some that stand between braces.
    lost = [comment for comment in _COMMENT.findall(text) if comment not in written.getvalue()]
    return "".join(f"{comment}\n" for comment in lost) + written.getvalue()


def _updated(old: Any, new: Any, depth: int = 0) -> Any:
    """The new value, made of the old one's parts where they still hold, so that they keep their comments."""
    if old == new:
        return old
    if isinstance(new, list):
        new = CommentedSeq(_updated(None, item, depth + 1) for item in new)
    elif isinstance(new, Mapping):
        values, new = new, old if isinstance(old, CommentedMap) else CommentedMap()
        for key in [key for key in new if key not in values]:
            del new[key]
        for key, value in values.items():
            new[key] = _updated(new.get(key), value, depth + 1)
    else:
        return new
    # As in a suggested job, a list of plain values has one line, and so have each field's weights.
    items = new.values() if isinstance(new, Mapping) else new
    is_plain = depth and not any(isinstance(item, Mapping) for item in items)
    if is_plain and new is not old:
        new.fa.set_flow_style()
    elif not is_plain:
        new.fa.set_block_style()
    return new


def _check(temporary: Path, path: Path, sections: Data) -> None:
    """Anchors and other rare forms of YAML could make an edit say something else."""
    wanted = dump_job(load_job(_as_written(path) | dict(sections)))
    wanted.pop("decisions", None)
    try:
        is_right = _as_written(temporary) == wanted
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
