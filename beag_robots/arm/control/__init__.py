"""The way from a joint state to a command, in the order in which it is travelled.

`machine` leads through the others: `joints` reads the state, `tracking` judges it, `observation`
makes the policy's input, `command` passes the action through `rail` (on a line), `shaper` and
`shield`, and `output` writes the result for the controller.
"""
