import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from beag.cli._options import AsJson, RunArgument, TrustCode
from beag_core.errors import InputError
from beag_core.paths import output_file


def evaluate(
    folder: RunArgument,
    episodes: Annotated[int, Option(min=1, max=100_000, help="Episodes to run.")] = 100,
    seed: Annotated[int, Option(min=0, help="Chooses the starts and goals.")] = 0,
    task: Annotated[
        str | None, Option(help="Another task for the same robot. [default: the run's own]")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="task.KEY=VALUE", help="Change the task for this evaluation."),
    ] = None,
    unmapped: Annotated[
        bool, Option("--unmapped", help="Start from a blank graph, with only the robot's senses.")
    ] = False,
    in_a_row: Annotated[
        bool, Option("--in-a-row", help="Go from goal to goal with no reset, as in service.")
    ] = False,
    coverage: Annotated[
        bool, Option("--coverage", help="Also measure success over the whole world.")
    ] = False,
    as_json: AsJson = False,
    record: Annotated[
        Path | None, Option(metavar="FILE.npz", help="Save qpos, qvel, ctrl and episode per step.")
    ] = None,
    video: Annotated[
        Path | None, Option(metavar="FILE", help="Film the first episode, as .mp4 or .gif.")
    ] = None,
    trust_code: TrustCode = False,
) -> None:
    """Evaluate a run's exported policy and saved grid."""
    from beag.evaluation import figures
    from beag.evaluation.recording import Recorder
    from beag.run import Run
    from beag.training.progress import describe_rates
    from beag.views.verdict import verdict
    from beag_core.settings import parse_assignments

    record, run = record and output_file("--record", record), Run(folder)
    if trust_code:
        run.trust()
    changes = parse_assignments(assignments or ())
    if changes.keys() - {"task"} or not isinstance(changes.get("task", {}), dict):
        raise InputError("--set: an evaluation can only change keys under task.")
    evaluator = run.evaluator(seed, task, unmapped, in_a_row, changes.get("task"))
    recorder = Recorder()
    if record:
        evaluator.watchers.append(recorder)
    if video:
        from beag.views.video.film import Film

        film = Film(video)
        film.follow(evaluator)
    result = figures(evaluator.episodes(episodes), evaluator.robot)
    if record:
        recorder.save(record)
    if video:
        film.save(evaluator.robot)
    evaluator.watchers.clear()
    if coverage:
        result |= evaluator.coverage()
    print(json.dumps(result) if as_json else describe_rates(result))
    if result["failures"] and not as_json:
        said = verdict(run, result)  # its commands are for the run's own task
        other = task or changes or unmapped
        print((said._replace(commands=[]) if other or said.works else said).text())


def register(app: typer.Typer) -> None:
    app.command("eval")(evaluate)
