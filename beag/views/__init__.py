"""What users look at: reports, videos, the browser viewer and RViz."""
