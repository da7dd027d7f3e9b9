# Dagster's settings. `ov run` and `ov ui` merge them over their own, and `dagster dev` reads them in this folder.
telemetry:
  enabled: false
