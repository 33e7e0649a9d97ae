"""Many runs from one file, on local processes or a Ray cluster, with one table and one report."""
