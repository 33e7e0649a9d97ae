"""Collecting frames during an evaluation or a training, and writing them as .mp4 or .gif."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import imageio_ffmpeg
import numpy as np
from PIL import Image

from beag.evaluation import Evaluator, Moment
from beag.views.first_episode import FirstEpisode, Frame
from beag.views.video.camera import Camera, open_gl
from beag.views.video.inset import Inset
from beag_core.errors import InputError
from beag_core.paths import output_file
from beag_core.storage import State, atomic_write, write_bytes
from beag_sim.robots.base import Robot
from beag_sim.scene import Stage

# By suffix: pixels a side, samples a pixel and the most frames. A GIF must suit a web page.
_FORMATS = {".mp4": (720, 0, 600), ".gif": (440, 4, 150)}
_FASTEST_FPS, _TIME_LAPSE_FPS = 25.0, 10.0
_GIF_COLOURS, _GIF_PAUSE_MS = 64, 1_500


class Film:
    """Keeps evenly spaced frames, however many are offered, and draws them in `save`."""

    def __init__(self, path: Path) -> None:
        """Refuses a path or a machine that will not do, before anything is run."""
        self.path = output_file("--video", path, *_FORMATS)
        self._side, self._samples, self._most_frames = _FORMATS[self.path.suffix.lower()]
        self._gl = open_gl()
        self._frames: list[tuple[State | None, Frame]] = []
        self._offered, self._stride, self._fps = 0, 1, _TIME_LAPSE_FPS

    def follow(self, evaluator: Evaluator) -> None:
        """Film the first episode in real time, or faster if it is too long for the format."""
        robot = evaluator.robot
        period, grid = robot.spec.control_period, robot.places.graph(evaluator.guide.snapshot())
        follower = FirstEpisode(Stage(robot), robot.task.name, period)
        self._stride = max(1, round(1 / period / _FASTEST_FPS))
        self._fps = 1 / period / self._stride

        def watch(moment: Moment) -> None:
            if (frame := follower.frame(moment)) and self.wants_frame():
                self.add(grid, frame)

        evaluator.watchers.append(watch)

    def wants_frame(self) -> bool:
        """Call once a tick."""
        self._offered += 1
        return (self._offered - 1) % self._stride == 0

    def add(self, grid: State | None, frame: Frame) -> None:
        self._frames.append((grid, frame))
        if len(self._frames) > self._most_frames:
            self._frames, self._stride = self._frames[::2], 2 * self._stride

    def save(self, robot: Robot) -> None:
        if not self._frames:
            raise InputError("--video: nothing was run, so there is nothing to show")
        write = self._write_gif if self.path.suffix.lower() == ".gif" else self._write_mp4
        write(self._pictures(Stage(robot), robot.close_view()))

    def _pictures(
        self, stage: Stage, close_view: tuple[np.ndarray, np.ndarray] | None
    ) -> Iterator[Image.Image]:
        self._gl.make_current()
        first = stage.world + self._frames[0][1].shapes(stage)
        camera = Camera(stage.overlay, first, self._side, self._samples)
        inset = Inset(stage, *close_view, self._side // 3) if close_view else None
        try:
            for grid, frame in self._frames:
                nodes = stage.overlay.grid(grid) if grid else []
                picture = camera.picture(stage.world + nodes + frame.shapes(stage))
                if inset:
                    inset.draw(frame.qpos[0], picture)
                yield picture
        finally:
            camera.close()
            if inset:
                inset.close()

    def _write_mp4(self, pictures: Iterator[Image.Image]) -> None:
        # ffmpeg has to seek in its output, so it needs a file of its own.
        with TemporaryDirectory() as scratch:
            draft = Path(scratch) / "video.mp4"
            encoder = imageio_ffmpeg.write_frames(str(draft), (self._side,) * 2, fps=self._fps)
            with closing(encoder):
                encoder.send(None)
                for picture in pictures:
                    encoder.send(picture.tobytes())
            write_bytes(self.path, draft.read_bytes())

    def _write_gif(self, pictures: Iterator[Image.Image]) -> None:
        drawn = list(pictures)
        # With one palette and no dithering, a frame stores only the pixels that changed.
        palette = drawn[len(drawn) * 3 // 4].quantize(_GIF_COLOURS, Image.Quantize.FASTOCTREE)
        first, *rest = (one.quantize(palette=palette, dither=Image.Dither.NONE) for one in drawn)
        shown_at = np.round(np.arange(len(drawn)) * 1000 / self._fps, -1)  # GIF counts in 10 ms
        durations = [*np.diff(shown_at).tolist(), _GIF_PAUSE_MS]
        with atomic_write(self.path) as file:
            first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
