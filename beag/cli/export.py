from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from beag.cli._options import RunArgument
from beag_core.errors import BeagError, InputError
from beag_core.paths import output_file


def export(
    folder: RunArgument,
    out: Annotated[
        Path | None, Option(help="A new ONNX file. [default: RUN/policy_latest.onnx]")
    ] = None,
) -> None:
    """Export the checkpoint's latest actor. RUN/policy.onnx holds the best evaluated one."""
    from beag.run import Run
    from beag.run.checkpoint import Checkpoints
    from beag.run.checksums import POLICY
    from beag.run.run import require_same_robot
    from beag_core.storage import fitting, write_bytes

    run = Run(folder)
    out = out and output_file("--out", out)
    if out and out.exists():
        raise InputError(f"{out} already exists; choose another name")
    learner = run.make_learner()
    with fitting(f"the checkpoint of {run.path}"):
        learner.td3.restore(Checkpoints(run.path).part("policy")["td3"])
    path = out or run.path / "policy_latest.onnx"
    content = learner.export()
    # So that the file may take the place of policy.onnx. A read-only run can still be exported.
    with suppress(BeagError):
        if run.checksums.exist():
            run.checksums.expect({POLICY: content})
        elif out is None:  # a run of format 1 gains its checksums, if it passes every check
            run.verify()
            require_same_robot(run.spec, run.setup.spec, str(run.path))
            run.checksums.expect({POLICY: content})
    write_bytes(path, content)
    print(f"Wrote {path}")


def register(app: typer.Typer) -> None:
    app.command()(export)
