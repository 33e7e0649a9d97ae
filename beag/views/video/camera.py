"""A scene as pixels, through MuJoCo's offscreen OpenGL renderer."""

import atexit
import math
import os
import sys
from collections.abc import Sequence
from ctypes.util import find_library
from importlib import import_module
from typing import Any

import mujoco
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from beag_core.errors import InputError
from beag_core.overlay import Overlay
from beag_core.scene import Shape

_MOST_GEOMS = 20_000
_MOST_PER_LIST = 6_000  # a larger list of edges or untried nodes is only a tint, and is left out
_GEOM, _FONT = mujoco.mjtGeom, mujoco.mjtFontScale.mjFONTSCALE_50
_FORMS = {
    "box": _GEOM.mjGEOM_BOX,
    "cubes": _GEOM.mjGEOM_BOX,
    "ball": _GEOM.mjGEOM_ELLIPSOID,
    "balls": _GEOM.mjGEOM_ELLIPSOID,
    "cylinder": _GEOM.mjGEOM_CYLINDER,
    "lines": _GEOM.mjGEOM_CYLINDER,
}
_STUDIO = """
<mujoco>
  <visual>
    <global offwidth="{side}" offheight="{side}"/><map znear="0.05" zfar="10"/>
    <quality offsamples="{samples}" numslices="10" numstacks="4" numquads="1"/>
    <headlight ambient="0.7 0.7 0.7" diffuse="0.35 0.35 0.35" specular="0 0 0"/>
  </visual>
  <statistic extent="{extent}"/>
  <asset><texture type="skybox" builtin="flat" rgb1="1 1 1" rgb2="1 1 1" width="8"/></asset>
</mujoco>"""


def open_gl() -> Any:
    """A context that needs no display. MuJoCo's own default would ask for one."""
    on_linux = "osmesa" if find_library("OSMesa") else "egl"
    backend = os.environ.get("MUJOCO_GL") or ("cgl" if sys.platform == "darwin" else on_linux)
    # A context that fails to start fails again as it is deleted, which would print a traceback.
    hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
    try:
        return _started(backend)
    except Exception as error:  # each backend and driver fails in a way of its own
        cause = str(error)
    finally:
        sys.unraisablehook = hook
    raise InputError(
        "--video needs OpenGL: install OSMesa (Debian, Ubuntu: sudo apt install libosmesa6) and "
        f"leave MUJOCO_GL unset. The '{backend}' backend said: {cause}"
    )


def _started(backend: str) -> Any:
    context = import_module(f"mujoco.{backend}").GLContext(16, 16)
    context.make_current()
    mujoco.MjrContext(mujoco.MjSpec().compile(), _FONT).free()  # some fail only once used
    atexit.register(context.free)  # any later, the library it needs for that is gone
    return context


class Camera:
    """Square pictures, `side` pixels wide, in a context from `open_gl`.

    Every scene must hold the same meshes as `first`, in the same order. `samples` per pixel
    smooth the edges, at twice the time.
    """

    def __init__(
        self, overlay: Overlay, first: Sequence[Shape], side: int, samples: int = 0
    ) -> None:
        studio = mujoco.MjSpec.from_string(
            _STUDIO.format(side=side, samples=samples, extent=overlay.extent)
        )
        for number, shape in enumerate(_meshes(first)):
            mesh = studio.add_mesh(name=str(number), uservert=shape.points.ravel())
            mesh.userface = np.arange(len(shape.points))
            mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
            studio.worldbody.add_body(mocap=True).add_geom(
                type=_GEOM.mjGEOM_MESH,
                meshname=mesh.name,
                rgba=shape.colour,
                contype=0,
                conaffinity=0,
            )
        self._model = studio.compile()
        self._data = mujoco.MjData(self._model)
        self._scene = mujoco.MjvScene(self._model, _MOST_GEOMS)
        self._context = mujoco.MjrContext(self._model, _FONT)
        self._side, self._view = side, mujoco.MjvCamera()
        eye, centre = overlay.view()
        x, y, z = np.subtract(centre, eye)
        azimuth, elevation = np.degrees([math.atan2(y, x), math.atan2(z, math.hypot(x, y))])
        self.look_at(centre, math.hypot(x, y, z), azimuth, elevation)

    def look_at(
        self, centre: np.ndarray, distance: float, azimuth: float, elevation: float
    ) -> None:
        """Angles are of the line of sight, in degrees."""
        view = self._view
        view.lookat, view.distance = centre, distance
        view.azimuth, view.elevation = azimuth, elevation

    def picture(self, shapes: Sequence[Shape]) -> Image.Image:
        model, data, scene, side = self._model, self._data, self._scene, self._side
        for number, shape in enumerate(_meshes(shapes)):
            data.mocap_pos[number], data.mocap_quat[number] = shape.position, shape.quaternion
        mujoco.mj_kinematics(model, data)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, self._view, everything, scene)
        # The smallest first, so that it is never the robot that finds no room.
        for shape in sorted(shapes, key=lambda shape: len(shape.points)):
            faint = shape.layer in ("edges", "untried") and len(shape.points) > _MOST_PER_LIST
            if shape.kind in _FORMS and not faint:
                self._add(shape)
        pixels, viewport = np.empty((side, side, 3), np.uint8), mujoco.MjrRect(0, 0, side, side)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        mujoco.mjr_render(viewport, scene, self._context)
        mujoco.mjr_readPixels(pixels, None, viewport, self._context)
        image = Image.fromarray(pixels[::-1])
        pen = ImageDraw.Draw(image)
        for text in (shape.text for shape in shapes if shape.kind == "text"):
            font = ImageFont.load_default(min(side / 30, 2 * side / len(text)))
            pen.rectangle((0, 0, side, side // 16), "white")
            pen.text((side / 2, side / 32), text, "black", font, "mm")
        return image

    def close(self) -> None:
        self._context.free()

    def _add(self, shape: Shape) -> None:
        scene, form, halves = self._scene, _FORMS[shape.kind], np.multiply(shape.size, 0.5)
        if shape.kind == "cylinder":
            halves = halves[[0, 2, 2]]  # MuJoCo wants the radius, then half the length
        colour, turn = np.array(shape.colour, np.float32), np.empty(9)
        mujoco.mju_quat2Mat(turn, shape.quaternion)
        points = shape.placed(shape.points) if len(shape.points) else shape.position[None]
        items = points.reshape(-1, 2 if shape.kind == "lines" else 1, 3)
        for item in items[: _MOST_GEOMS - scene.ngeom]:
            scene.ngeom += 1
            geom = scene.geoms[scene.ngeom - 1]
            mujoco.mjv_initGeom(geom, form, halves, item[0], turn, colour)
            if shape.layer == "edges":  # one pixel wide, which is far quicker than a rod
                mujoco.mjv_connector(geom, _GEOM.mjGEOM_LINE, 1, *item)
            elif shape.kind == "lines":
                mujoco.mjv_connector(geom, form, halves[0], *item)
            geom.transparent = shape.colour[3] < 1


def _meshes(shapes: Sequence[Shape]) -> list[Shape]:
    return [shape for shape in shapes if shape.kind == "triangles"]
