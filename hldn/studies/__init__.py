"""Many runs at once: sweeps, searches, reports and dashboards."""
