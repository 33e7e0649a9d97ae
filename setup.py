"""The parts of the package that pyproject.toml cannot describe to both pip and colcon."""

import re
import sys
from pathlib import Path

from setuptools import find_namespace_packages, setup


def files(pattern: str) -> list[str]:
    return sorted(str(path) for path in Path().glob(pattern))


# colcon would put a `beag` that runs in the system's Python on the PATH, ahead of the venv's.
by_colcon = {"install", "develop"} & set(sys.argv)

setup(
    name="beag",
    version=re.findall(r"<version>(.+)</version>", Path("package.xml").read_text("utf-8"))[0],
    long_description="".join(Path(name).read_text("utf-8") for name in files("README.md")),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_namespace_packages(
        include=["beag", "beag.*", "beag_*"], exclude=["*__pycache__"]
    ),
    include_package_data=True,
    entry_points={"console_scripts": [] if by_colcon else ["beag = beag.cli:main"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/beag"]),
        ("share/beag", ["package.xml"]),
        ("share/beag/launch", files("launch/*.py")),
        ("share/beag/rviz", files("rviz/*.rviz")),
        ("lib/beag", files("scripts/*")),
    ],
)
