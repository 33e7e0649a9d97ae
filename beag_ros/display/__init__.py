"""The display node, which turns snapshots into markers for RViz and the browser viewer."""
