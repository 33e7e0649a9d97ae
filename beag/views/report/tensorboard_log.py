"""`metrics.jsonl` as a TensorBoard log."""

import io

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from beag.run.folder import CONFIG, RunFolder
from beag_core.storage import make_folder, read_bytes, write_bytes

EVENTS = "tensorboard/events.out.tfevents.beag"


def update_tensorboard_log(folder: RunFolder) -> None:
    """Make the log hold each row once, however often the run was resumed."""
    began, buffer = (folder.path / CONFIG).stat().st_mtime, io.BytesIO()
    records = RecordWriter(buffer)
    records.write(Event(wall_time=began, file_version="brain.Event:2").SerializeToString())
    for row in folder.metrics():
        event = Event(wall_time=began + row.get("seconds", 0), step=row["steps"])
        failures = {f"failures/{cause}": n for cause, n in row.get("failures", {}).items()}
        for tag, value in (row | failures).items():
            if isinstance(value, (int, float)) and tag != "steps":
                event.summary.value.add(tag=tag, simple_value=value)
        records.write(event.SerializeToString())
    path, content = folder.path / EVENTS, buffer.getvalue()
    make_folder(path.parent)
    if path.exists() and content.startswith(logged := read_bytes(path)):
        # A running TensorBoard keeps the file open, and would not see a new one in its place.
        with path.open("ab") as file:
            file.write(content[len(logged) :])
    else:
        write_bytes(path, content)
