"""The numbers behind the Learn page: one module a lesson, whose ``run`` takes its settings.

Each result has a ``table``, the numbers that its figure in ``evinam_core.plots.lessons`` draws.
"""
