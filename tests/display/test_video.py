import os
import subprocess
import sys
from ctypes.util import find_library

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from beag.cli.evaluate import evaluate
from beag.run.config import user_settings
from beag.run.preparing import prepare_run
from beag.training.filming import FilmedTeam
from beag.training.train import train_run
from beag.views.video.camera import Camera, open_gl
from beag.views.video.film import Film
from beag_core.errors import InputError
from beag_core.overlay import Overlay
from beag_core.scene import Shape

needs_gl = pytest.mark.skipif(not find_library("OSMesa"), reason="libosmesa6 is not installed")


@needs_gl
@pytest.mark.parametrize("kind", ["box", "ball", "cylinder"])
def test_a_solid_covers_the_same_pixels_as_its_mesh(kind):
    open_gl()
    size = (0.3, 0.3 if kind == "cylinder" else 0.6, 1.0)
    pose = np.array([0.1, 0.2, -0.1]), np.array([0.5, 0.1, -0.7, 0.5])
    solid = Shape("", kind, (0, 0, 1, 1), size, *pose)
    mesh = Shape("", "triangles", (0, 0, 1, 1), (1, 1, 1), *pose, solid.triangles().reshape(-1, 3))
    covered = []
    for shape in (solid, mesh):
        camera = Camera(Overlay([-1] * 3, [1] * 3, 0.1), [shape], 200)
        covered.append(np.asarray(camera.picture([shape]))[..., 0] < 100)
        camera.close()
    assert np.logical_and(*covered).sum() > 0.8 * np.logical_or(*covered).sum() > 300


@needs_gl
def test_an_mp4_has_a_frame_for_each_step_with_the_plan_drawn_in(ant_run, tmp_path):
    evaluate(ant_run.path, episodes=2, video=tmp_path / "a b.mp4")
    header, *frames = imageio_ffmpeg.read_frames(str(tmp_path / "a b.mp4"))
    assert (len(frames), header["fps"]) == (13, 10)
    first, last = (np.frombuffer(frames[i], np.uint8).reshape(720, 720, 3)[60:] for i in (0, -1))
    # The plan is the only black thing below the caption, and leads from the start up to the goal.
    rows, columns = np.nonzero(first.max(axis=2) < 45)
    assert np.ptp(rows) > 250 and columns.max() < 360
    assert (abs(first.astype(int) - last) > 60).any()


@needs_gl
def test_filming_a_training_changes_no_weight(ant_run, tmp_path):
    run = prepare_run(
        ant_run.path / "task.yaml", user_settings(ant_run.path / "config.yaml"), tmp_path / "run"
    )
    film = Film(tmp_path / "training.gif")
    film._most_frames = 8
    train_run(run, lambda: FilmedTeam(run, film), quiet=True)
    film.save(run.robot)
    assert (run.path / "policy.onnx").read_bytes() == (ant_run.path / "policy.onnx").read_bytes()
    with Image.open(film.path) as gif:
        assert gif.n_frames == 8  # every fourth of 30 ticks


@needs_gl
def test_a_gif_keeps_real_time_whatever_the_period(tmp_path):
    film = Film(tmp_path / "a.gif")
    film._fps = 1 / 0.028
    pictures = [Image.new("RGB", (30, 1)) for _ in range(26)]
    for number, picture in enumerate(pictures):
        picture.putpixel((number, 0), (255, 255, 255))
    film._write_gif(iter(pictures))
    with Image.open(film.path) as gif:
        assert sum(gif.seek(number) or gif.info["duration"] for number in range(25)) == 700


@pytest.mark.parametrize(("name", "cause"), [("a.avi", r"\.mp4 or \.gif"), ("no/a.gif", "exist")])
def test_a_bad_name_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        Film(tmp_path / name)


@pytest.mark.parametrize("backend", ["egl", "glfw"])
def test_without_opengl_the_message_says_what_to_install(ant_run, tmp_path, backend):
    environment = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    environment |= {"MUJOCO_GL": backend, "__EGL_VENDOR_LIBRARY_FILENAMES": "no_driver.json"}
    command = [sys.executable, "-m", "beag", "eval", ant_run.path, "--video", tmp_path / "a.mp4"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 2 and "apt install libosmesa6" in result.stderr
    assert "Traceback" not in result.stderr and not list(tmp_path.iterdir())
