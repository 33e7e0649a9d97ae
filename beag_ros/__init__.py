"""What beag's nodes share: topic names, QoS, message conversion and the node itself."""
