"""Message packages for tests, made by the ROS wheels' own generators and g++, and kept in the venv.

`python -m tests.interfaces.build` makes them all, and prints the folders to put on PYTHONPATH.
"""

import hashlib
import os
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.interfaces.definitions import DEFINITIONS

_PREFIX = Path(sys.prefix)
_USED = (
    *("builtin_interfaces", "std_msgs", "geometry_msgs", "sensor_msgs"),
    *("action_msgs", "service_msgs", "unique_identifier_msgs"),
)
_WIRES = ("rosidl_typesupport_fastrtps_c", "rosidl_typesupport_introspection_c")
_RUNTIME = ("rosidl_runtime_c", "rosidl_typesupport_c", "rcutils", "fastcdr", "rmw", *_WIRES)


def built(variant):
    """The folder that holds the Python package of one of `DEFINITIONS`."""
    package, files = DEFINITIONS[variant]
    if "ROS_DISTRO" in os.environ and not (_PREFIX / "include" / "rcutils").exists():
        pytest.skip("message packages are generated only with the ROS wheels")
    digest = hashlib.sha256(repr(files).encode() + Path(__file__).read_bytes()).hexdigest()
    folder = _PREFIX / "test_interfaces" / f"{variant}-{digest[:12]}"
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            with patch.dict(os.environ, AMENT_PREFIX_PATH=sys.prefix), redirect_stdout(sys.stderr):
                _generate(package, files, Path(scratch))
            _compile(package, Path(scratch))
            with suppress(OSError):  # another test process was quicker
                (Path(scratch) / "python").rename(folder)
    return folder


def _generate(package, files, scratch):
    from rosidl_cli.command.hash.api import generate_type_hashes
    from rosidl_cli.command.translate.api import translate
    from rosidl_generator_c.cli import GenerateC
    from rosidl_generator_py.cli import GeneratePython
    from rosidl_typesupport_c.cli import GenerateCTypesupport
    from rosidl_typesupport_fastrtps_c.cli import GenerateFastRTPSCTypesupport
    from rosidl_typesupport_introspection_c.cli import GenerateIntrospectionCTypesupport

    source = scratch / "source" / package
    for name, lines in files.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(lines.replace("; ", "\n") + "\n")
    given = {"package_name": package, "include_paths": [_PREFIX / "share" / n for n in _USED]}
    given["interface_files"] = translate(
        **given,
        interface_files=[f"{source}:{name}" for name in files],
        output_format="idl",
        output_path=source,
    )
    hashes = generate_type_hashes(**given, output_path=source)
    ours, python = scratch / "c" / package, scratch / "python" / package
    # By class, not through `rosidl generate`: the wheels register each generator twice.
    GenerateC("c").generate(**given, output_path=ours, type_description_files=hashes)
    GenerateFastRTPSCTypesupport("c").generate(**given, output_path=ours)
    # Apart, since one of its files has the name of one of the first generator's.
    GenerateIntrospectionCTypesupport("c").generate(**given, output_path=scratch / "i" / package)
    GenerateCTypesupport("c", typesupport_implementations=_WIRES).generate(
        **given, output_path=ours / "dispatch"
    )
    GeneratePython("py", typesupport_implementations=["rosidl_typesupport_c"]).generate(
        **given, output_path=python
    )
    (python / "__init__.py").touch()


def _compile(package, scratch):
    """All goes into one library. ROS looks for it under three names, so two more point to it."""
    import numpy

    python, objects = scratch / "python" / package, []
    folders = [scratch / "c", scratch / "i", _PREFIX / "include", *(_PREFIX / "include").iterdir()]
    headers = [
        f"-I{each}" for each in (*folders, sysconfig.get_path("include"), numpy.get_include())
    ]
    for compiler, suffix in (("gcc", "c"), ("g++", "cpp")):
        sources = sorted(scratch.glob(f"*/{package}/**/*.{suffix}"))
        # As one unit, the C++ headers are read once. The C files' private names would clash.
        if suffix == "cpp":
            sources = [_joined(sources, scratch / "all.cpp")]
        for source in sources:
            objects.append(scratch / f"{len(objects)}.o")
            _run(compiler, "-c", "-fPIC", "-w", *headers, source, "-o", objects[-1])
    parts = ("rosidl_generator_c", "rosidl_generator_py", "rosidl_typesupport_c", *_WIRES)
    libraries = [f"-l{used}__{part}" for used in _USED for part in parts]
    libraries += [f"-l{name}" for name in (*_RUNTIME, "rosidl_typesupport_fastrtps_cpp")]
    link = ["g++", "-shared", f"-L{_PREFIX / 'lib'}", f"-L{python}", "-Wl,-rpath,$ORIGIN"]
    whole, pointer = (f"lib{package}__{wire}.so" for wire in _WIRES)
    _run(*link, *objects, *libraries, f"-Wl,-soname,{whole}", "-o", python / whole)
    link += ["-Wl,--no-as-needed", f"-l:{whole}"]
    _run(*link, f"-Wl,-soname,{pointer}", "-o", python / pointer)
    _run(*link, f"-l:{pointer}", "-o", python / f"{package}_s__rosidl_typesupport_c.so")


def _joined(sources, path):
    path.write_text("".join(f'#include "{source}"\n' for source in sources))
    return path


def _run(*command):
    subprocess.run(command, check=True)


if __name__ == "__main__":
    print(*map(built, sys.argv[1:] or DEFINITIONS), sep="\n")
