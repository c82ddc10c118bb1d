"""The cases, by topic. `ops.table` finds every module here."""
