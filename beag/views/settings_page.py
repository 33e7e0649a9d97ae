"""The settings reference, written from the settings classes. `docs/settings.md` is its output."""

import json
from typing import Any

from pydantic import BaseModel

from beag.run.preparing import plan_run
from beag_robots.task import Task, World

_HEADING = """# Settings

Change any of these with `--set section.key=value` or in a `--config` file. The values are those of
`{task}`. `beag settings TASK` prints this page for any task.
"""


def settings_page(task: str) -> str:
    fast, paper = (plan_run(task, {"preset": preset})[1] for preset in ("fast", "paper"))
    lines = [_HEADING.format(task=fast.task)]
    for section, ours in fast:
        if isinstance(ours, BaseModel):
            lines += [
                f"## {section}",
                "",
                "| Key | `fast` | `paper`, if other | Meaning |",
                "|---|---|---|---|",
            ]
            published = getattr(paper, section).model_dump(mode="json")
            for key, value in ours.model_dump(mode="json").items():
                other = "" if published[key] == value else _code(published[key])
                lines.append(
                    f"| `{key}` | {_code(value)} | {other} | {_meaning(type(ours), key)} |"
                )
            lines.append("")
    lines += [
        "## task",
        "",
        "The keys of a [task file](tasks.md).",
        "",
        "| Key | Meaning |",
        "|---|---|",
    ]
    for prefix, kind in (("", Task), ("world.", World)):
        lines += [f"| `{prefix}{key}` | {_meaning(kind, key)} |" for key in kind.model_fields]
    return "\n".join(lines)


def _code(value: Any) -> str:
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _meaning(kind: type[BaseModel], key: str) -> str:
    return " ".join((kind.model_fields[key].description or "").split())
