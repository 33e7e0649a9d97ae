"""What can be made to happen to a simulated driver, as YAML in a String on `sim_driver/event`."""

EVENT = "sim_driver/event"
RECORD = "sim_driver/record"
"""A Trigger service that answers with the driver's counts and true position, as JSON."""
