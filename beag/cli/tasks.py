import typer


def tasks() -> None:
    """List the built-in tasks."""
    from beag_robots.task import load_task
    from beag_sim.task import built_in_tasks

    found = built_in_tasks()
    width = max(map(len, found))
    for name, path in found.items():
        print(f"{name:{width}}  {load_task(path).description}")


def register(app: typer.Typer) -> None:
    app.command()(tasks)
