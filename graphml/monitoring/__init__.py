"""The statistics of monitoring: daily measures, sudden shifts, slow drift, a silent feed and weekly performance."""
