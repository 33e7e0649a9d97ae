"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

RunArgument = Annotated[Path, Argument(metavar="RUN", help="A run folder.")]
AsJson = Annotated[bool, Option("--json", help="Print the figures as JSON.")]
TrustCode = Annotated[
    bool, Option("--trust-code", help="Import the code that the run folder names.")
]
Seed = Annotated[int | None, Option(help="Same seed, same weights. [default: 0]")]
Out = Annotated[Path | None, Option(help="The run folder. [default: a new one in runs/]")]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="a.b=v", help="One setting; repeatable.")
]
Resume = Annotated[bool, Option("--resume", help="Continue the run in --out.")]
