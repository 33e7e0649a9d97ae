"""Nav2 maps: a YAML file and an image, read by map_server's rules. Only free space is open."""

import warnings
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image
from pydantic import Field, field_validator, model_validator

from beag_core.errors import InputError
from beag_core.settings import RelativePath, Settings, Share, validate
from beag_core.storage import make_folder, read_bytes, write_bytes
from beag_core.yaml_io import dump_yaml, load_yaml
from beag_robots.obstacles import MAX_EXTENT

MAX_PIXELS = 25_000_000

_FORMATS = ("PPM", "PNG", "BMP")  # Pillow's PPM reader is also its PGM reader
_WHITE, _SAVED_UNKNOWN = 255, 205  # shades as map savers write them
_ROUNDING = 4  # shades by which editors and converters move that grey
_PALEST_GREY = 229
_LARGE_SHARE, _LARGE_PIXELS = 0.01, 100


class MapFile(Settings):
    image: RelativePath
    resolution: float = Field(ge=0.001)
    """Metres per pixel."""
    origin: tuple[float, float, float]
    """x, y and yaw of the image's lower-left corner."""
    negate: bool
    occupied_thresh: Share
    free_thresh: Share
    mode: Literal["trinary", "scale", "raw"] = "trinary"
    speckle: Literal["clear", "keep"] = "clear"
    """beag's own key: whether specks that are too many to be furniture count as floor."""

    @field_validator("mode", mode="before")
    @classmethod
    def _any_case(cls, mode: Any) -> Any:
        return str(mode).lower()

    @field_validator("origin")
    @classmethod
    def _near_zero(cls, origin: tuple[float, ...]) -> tuple[float, ...]:
        if max(map(abs, origin[:2])) > MAX_EXTENT:
            raise ValueError(f"further from zero than the limit of {MAX_EXTENT:,.0f} m; shift it")
        return origin

    @model_validator(mode="after")
    def _thresholds_in_order(self) -> "MapFile":
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh must not exceed occupied_thresh")
        return self


def load_map_file(path: Path) -> MapFile:
    """map_server skips the keys that other tools add. So do we, unless one looks misspelt."""
    if path.suffix.lower() in (".pgm", ".png", ".bmp"):
        raise InputError(f"{path} is an image; name the YAML file that gives its scale and origin")
    content = {
        key: value
        for key, value in load_yaml(path).items()
        if get_close_matches(str(key).lower(), MapFile.model_fields, cutoff=0.75)
    }
    return validate(MapFile, content, str(path), path.parent)


def free_space(file: MapFile) -> np.ndarray:
    """[rows, columns] bool, with row 0 the lowest. Occupied and unknown pixels are not free."""
    levels, shade, opaque = _read_image(file.image)
    if max(levels.shape) * file.resolution > MAX_EXTENT:
        raise InputError(
            f"{file.image}: at a resolution of {file.resolution:g} the map is wider than the "
            f"limit of {MAX_EXTENT:,.0f} m"
        )
    if file.mode == "raw":
        free = np.rint(255 * shade) / 100 <= file.free_thresh
    else:
        occupancy = shade if file.negate else 1 - shade
        free = (occupancy <= file.free_thresh) & (occupancy < file.occupied_thresh)
        # Savers write a free_thresh of 0.25, which frees their own grey for unknown.
        shades = np.rint(_WHITE * (1 - occupancy)).astype(np.int16)
        free &= np.abs(shades - _SAVED_UNKNOWN) > _ROUNDING
        if file.mode == "trinary":
            counts = np.bincount(levels[opaque], minlength=len(shade))
            by_shade = np.bincount(shades, counts * (occupancy <= file.free_thresh), _WHITE + 1)
            free &= shades >= _darkest_floor(by_shade)
    return np.flipud(free[levels] & opaque)


def occupied_space(file: MapFile) -> np.ndarray:
    """[rows, columns] bool, with row 0 the lowest: what a keep-out mask forbids."""
    levels, shade, opaque = _read_image(file.image)
    if file.mode == "raw":
        percent = np.rint(255 * shade)
        occupied = (percent >= 100 * file.occupied_thresh) & (percent <= 100)
    else:
        occupied = (shade if file.negate else 1 - shade) >= file.occupied_thresh
    return np.flipud(occupied[levels] & opaque)


def image_shape(file: MapFile) -> tuple[int, int]:
    """Rows and columns of an image that is known to be sound."""
    with Image.open(file.image, formats=_FORMATS) as image:
        return image.height, image.width


def _darkest_floor(counts: np.ndarray) -> int:
    """Where a white floor lies beside an expanse of grey, that grey is what the map's maker used
    for unknown. Resizing and compression smear it, so the floor begins half-way to white."""
    greys, whites = counts[: _PALEST_GREY + 1], counts[_PALEST_GREY + 1 :]
    if min(greys.sum(), whites.sum()) < max(_LARGE_PIXELS, _LARGE_SHARE * counts.sum()):
        return 0
    return (int(greys.argmax()) + _WHITE) // 2


def bundle_map(path: Path, folder: Path, name: str = "map") -> str:
    """Copy a map into `folder`, and return the copy's path from there."""
    file = load_map_file(path)
    image = ("image" if name == "map" else f"{name}_image") + file.image.suffix
    own = make_folder(folder / "map")
    write_bytes(own / image, read_bytes(file.image))
    write_bytes(
        own / f"{name}.yaml",
        dump_yaml(
            file.model_dump(mode="json", exclude=None if file.speckle == "keep" else {"speckle"})
            | {"image": image}
        ).encode(),
    )
    return f"map/{name}.yaml"


def _read_image(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's level, each level's brightness from 0 to 1, and whether each pixel is opaque.
    Rules are applied to the levels, which are far fewer than the pixels."""
    too_large = InputError(f"{path}: larger than the limit of {MAX_PIXELS:,} pixels; crop it")
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=_FORMATS) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            if image.mode.startswith("I"):
                levels = np.asarray(image).clip(0, 65535)
                return levels, np.arange(65536) / 65535, np.ones(levels.shape, bool)
            channels = np.asarray(image.convert("RGBA"))
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "damaged, or not a PGM, PNG or BMP image"
        raise InputError(f"image {path}: {cause}") from None
    red, green, blue, alpha = np.moveaxis(channels, -1, 0)
    return red.astype(np.uint16) + green + blue, np.arange(766) / 765, alpha == 255
