# Sixteen boxes and cylinders at random places, sizes and headings. No setting was tuned on it.
robot: ur5e
world:
  boxes:
  - center: [0.278, 0.583, 0.0545]
    rpy: [0, 0, -0.23]
    size: [0.192, 0.057, 0.109]
  - center: [0.79, -0.182, 0.1235]
    rpy: [0, 0, 0.11]
    size: [0.044, 0.11, 0.247]
  - center: [0.437, -0.108, 0.0645]
    rpy: [0, 0, -0.66]
    size: [0.082, 0.11, 0.129]
  - center: [0.228, 0.59, 0.1935]
    rpy: [0, 0, -0.67]
    size: [0.156, 0.085, 0.387]
  - center: [0.542, 0.449, 0.134]
    rpy: [0, 0, 0.09]
    size: [0.187, 0.025, 0.268]
  - center: [0.284, -0.55, 0.139]
    rpy: [0, 0, -0.72]
    size: [0.176, 0.091, 0.278]
  - center: [0.319, 0.327, 0.146]
    rpy: [0, 0, 0.91]
    size: [0.166, 0.043, 0.292]
  - center: [0.24, -0.415, 0.1755]
    rpy: [0, 0, -0.08]
    size: [0.178, 0.125, 0.351]
  - center: [0.696, -0.422, 0.0665]
    rpy: [0, 0, 1.39]
    size: [0.142, 0.117, 0.133]
  - center: [0.458, -0.02, 0.182]
    rpy: [0, 0, -1.43]
    size: [0.108, 0.091, 0.364]
  - center: [0.582, -0.43, 0.1605]
    rpy: [0, 0, -1.31]
    size: [0.074, 0.12, 0.321]
  cylinders:
  - center: [0.414, 0.364, 0.0815]
    height: 0.163
    radius: 0.038
  - center: [0.179, 0.428, 0.1175]
    height: 0.235
    radius: 0.025
  - center: [0.817, 0.019, 0.117]
    height: 0.234
    radius: 0.05
  - center: [0.174, -0.493, 0.14]
    height: 0.28
    radius: 0.049
  - center: [0.365, 0.633, 0.1705]
    height: 0.341
    radius: 0.055
