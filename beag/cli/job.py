from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from beag.cli.goto import Namespace, connect

Name = Annotated[str, Argument(help="A shape's name.")]
Triple = tuple[float, float, float] | None

gripper = typer.Typer(help="Open or close the gripper of a running arm.", no_args_is_help=True)
cell = typer.Typer(help="Change the cell of a running arm.", no_args_is_help=True)


@gripper.command("open")
def open_gripper(namespace: Namespace = None) -> None:
    """Open it, and release every attached part."""
    with connect(namespace) as remote:
        print(remote.open_gripper())


@gripper.command("close")
def close_gripper(namespace: Namespace = None) -> None:
    """Close it until it grips."""
    with connect(namespace) as remote:
        print(f"closed on {'something' if remote.close_gripper() else 'nothing'}")


@cell.command()
def put(
    name: Name,
    center: Annotated[Triple, Option(help="Metres.")] = None,
    rpy: Annotated[Triple, Option(help="Roll, pitch and yaw, in radians.")] = None,
    size: Annotated[Triple, Option(help="A box's full extents.")] = None,
    radius: Annotated[float | None, Option(help="A cylinder's.")] = None,
    height: Annotated[float | None, Option(help="A cylinder's.")] = None,
    file: Annotated[Path | None, Option(help="A mesh.")] = None,
    scale: Annotated[float | None, Option(help="A mesh's.")] = None,
    frame: Annotated[str, Option(help="The frame of its pose. [default: the run's]")] = "",
    graspable: Annotated[bool, Option("--graspable", help="The hand may touch it.")] = False,
    namespace: Namespace = None,
) -> None:
    """Add an obstacle, or move or resize one."""
    keys = {"center": center, "rpy": rpy, "size": size, "radius": radius, "height": height}
    shape = {k: v for k, v in (keys | {"file": file, "scale": scale}).items() if v is not None}
    with connect(namespace) as remote:
        remote.put(name, frame, graspable, **shape)


@cell.command()
def remove(name: Name, namespace: Namespace = None) -> None:
    """Take an obstacle away."""
    with connect(namespace) as remote:
        remote.remove(name)


@cell.command()
def allow(
    name: Name,
    surface: Annotated[str, Argument(help="A shape, or table.")] = "",
    namespace: Namespace = None,
) -> None:
    """Let the hand touch a part or, with a surface, let the held part be set down on that."""
    with connect(namespace) as remote:
        remote.allow(name, surface)


@cell.command()
def forbid(name: Name, namespace: Namespace = None) -> None:
    """Take back every allow that names it."""
    with connect(namespace) as remote:
        remote.forbid(name)


@cell.command()
def attach(name: Name, namespace: Namespace = None) -> None:
    """The part that is in the hand moves with it from now on."""
    with connect(namespace) as remote:
        remote.attach(name)


@cell.command()
def release(name: Name, namespace: Namespace = None) -> None:
    """A held part stays where it is. For a gripper that beag does not command."""
    with connect(namespace) as remote:
        remote.release(name)


def register(app: typer.Typer) -> None:
    app.add_typer(gripper, name="gripper")
    app.add_typer(cell, name="cell")
