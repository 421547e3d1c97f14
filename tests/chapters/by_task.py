"""A plugin that runs a proof in the order of its tasks, so `-x` stops at the first task."""


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [part.rjust(2) for part in item.name.split("_")[1:3]])
