"""Serial arms. Joint arrays [n] are in the order of the run's joints."""
