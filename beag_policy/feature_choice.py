"""Which features a robot's spec and the settings call for."""

from beag_core.errors import InputError
from beag_core.spec import RobotSpec
from beag_policy.correction import PriorFeatures
from beag_policy.features import DeclaredFeatures, Features
from beag_policy.settings import PolicySettings
from beag_policy.steering_features import SteeringFeatures
from beag_policy.striding import GaitFeatures


def make_features(spec: RobotSpec, settings: PolicySettings) -> Features:
    if settings.features == "raw":
        return Features(spec)
    if spec.has_prior and not (settings.servo and settings.heading_frame):
        raise InputError("policy: servo and heading_frame cannot be off for a robot with a prior")
    off: dict[str, object] = {} if settings.servo else {"servo": None}
    off |= {} if settings.symmetry else {"symmetries": []}
    spec = spec.model_copy(update={"features": spec.features.model_copy(update=off)})
    if spec.features.prior:
        return PriorFeatures(spec, settings.critic_sees_position)
    if spec.features.steering:
        return SteeringFeatures(spec, settings.critic_sees_position)
    if spec.features.gait:
        return GaitFeatures(spec, settings.critic_sees_position)
    return DeclaredFeatures(spec, settings.critic_sees_position, settings.heading_frame)
