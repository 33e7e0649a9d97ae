"""An untrained arm, which its prior carries to goals, and an untrained base."""

import numpy as np
import onnx
import pytest

import beag
from beag.run.preparing import prepare_run
from beag.run.run import GRID, POLICY
from beag_core.storage import save_state, stamp
from tests.drivers.base_scenes import steer
from tests.drivers.bench import ArmBench, BaseBench
from tests.ros.conftest import launch, probe  # noqa: F401

RING = """
robot: diff_drive
world:
  maze: |
    ###########
    #.........#
    #.........#
    #..#####..#
    #..#####..#
    #.S.......#
    #.........#
    ###########
  cell: 0.66
"""


@pytest.fixture(scope="session")
def arm_run(tmp_path_factory):
    few = {"final_episodes": 1, "evaluation_episodes": 1}
    out = tmp_path_factory.mktemp("arm")
    return beag.train("ur5e_wall", {"train": few}, out=out, seed=0, steps=0, quiet=True)


@pytest.fixture(scope="session")
def pick_run(tmp_path_factory):
    few = {"final_episodes": 1, "evaluation_episodes": 1}
    out = tmp_path_factory.mktemp("pick")
    return beag.train("ur5e_pick", {"train": few}, out=out, seed=0, steps=0, quiet=True)


@pytest.fixture(scope="session")
def arm_bench(arm_run):
    """`arm_bench(**profile changes)` is a fresh, disarmed bench."""
    planner, policy = arm_run.load_guide(), arm_run.load_policy()
    return lambda arm=arm_run.robot, **changes: ArmBench(arm, planner.frozen(), policy, **changes)


@pytest.fixture(scope="session")
def base_run(tmp_path_factory):
    """A blank grid, and a policy file that always drives straight ahead."""
    folder = tmp_path_factory.mktemp("base")
    (folder / "ring.yaml").write_text(RING)
    run = prepare_run(folder / "ring.yaml", {}, folder / "run")
    save_state(run.path / GRID, "grid", run.make_guide().state())

    def tensor(name, size):
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, size])

    ahead = onnx.numpy_helper.from_array(np.array([[0.3, 0]], np.float32))
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Constant", [], ["action"], value=ahead)],
        "ahead",
        [tensor("observation", run.spec.observation_size), tensor("waypoint", 2)],
        [tensor("action", 2)],
    )
    opsets = [onnx.helper.make_opsetid("", 17)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8)
    metadata = stamp("policy") | {"spec": run.spec.model_dump_json()}
    onnx.helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, run.path / POLICY)
    run.checksums.record(POLICY, GRID)
    return run


@pytest.fixture(scope="session")
def base_bench(base_run):
    """`base_bench(**profile changes)` is a fresh, disarmed bench whose planner learns."""
    guide = base_run.load_guide()
    return lambda **changes: BaseBench(base_run.robot, guide.copy(learning=True), steer, **changes)
