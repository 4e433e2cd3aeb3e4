# These need large packages and a model, so `.ci/engines` and `.ci/hosts` run them.
collect_ignore = ["engines", "hosts"]
