from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from beag_core.errors import InputError
from beag_core.paths import output_file

Seconds = Annotated[float, Option(min=0.1, max=600, help="Seconds to wait for the driver.")]


def check(
    run: Annotated[Path, Argument(help="A run folder.")],
    profile: Annotated[
        str | None, Option(help="A built-in one or a YAML file. [default: the one that fits]")
    ] = None,
    namespace: Annotated[str, Option(help="The driver's; /beag_sim for a rehearsal.")] = "/",
    prefix: Annotated[str | None, Option(help="Before the driver's joint names.")] = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="name=v", help="Another argument of the launch; repeatable."),
    ] = None,
    use_sim_time: Annotated[bool, Option("--use-sim-time", help="Follow /clock.")] = False,
    timeout: Seconds = 5.0,
) -> None:
    """Compare a run and a profile with the running driver, as `enable` does. Commands nothing."""
    from beag.launching.live import find_run
    from beag.ros.driver_check import check_driver, valid_namespace
    from beag.run.deployment import Choices, Deployment
    from beag_core.settings import parse_assignments, validate
    from beag_ros.isolation import SIM_NAMESPACE

    given = {"profile": profile, "prefix": prefix} | parse_assignments(assignments or ())
    choices, namespace = validate(Choices, given, "--set"), valid_namespace(namespace)
    deployment = Deployment.of(find_run(run), choices, namespace.startswith(SIM_NAMESPACE))
    print(f"ok    policy: fits the run and the profile: {', '.join(deployment.robot.spec.joints)}")
    findings = check_driver(deployment, namespace, timeout, use_sim_time)
    for subject, ok, text in findings:
        print(f"{'ok  ' if ok else 'FAIL'}  {subject}: {text}", flush=True)
    if failed := [finding.subject for finding in findings if not finding.ok]:
        raise InputError(f"enable would be refused, for {', '.join(failed)}")


def describe(
    file: Annotated[Path, Argument(help="The URDF file to write.")],
    topic: Annotated[str, Option(help="Where the driver publishes it.")] = "robot_description",
    timeout: Seconds = 5.0,
) -> None:
    """Save the running driver's robot_description, to train on the arm as it is calibrated."""
    from beag.ros.driver_check import fetch_description, valid_namespace
    from beag_core.storage import write_bytes
    from beag_robots.description.urdf import read_urdf

    if (file := output_file("FILE", file)).exists():
        raise InputError(f"{file} exists; give a new file")
    if not (topic := valid_namespace(topic)):
        raise InputError("topic: give a topic's name")
    urdf = fetch_description(topic, timeout)
    joints = read_urdf(urdf).joints
    write_bytes(file, urdf.encode())
    print(f"Wrote {file}, with joints {', '.join(joints)}.")
    print(f"In a task file, write robot: {{urdf: {file}, tool: LINK}}")


def register(app: typer.Typer) -> None:
    app.command()(check)
    app.command()(describe)
