"""How the notebooks draw their figures. `make` copies this file into the environment, where every kernel reads it."""

c = get_config()  # noqa: F821

c.InlineBackend.figure_formats = {"retina"}  # two dots to a pixel, to be sharp on a phone and when enlarged
c.InlineBackend.rc = {
    "figure.dpi": 90,
    "font.size": 12,  # still 9 pixels when a figure of 7 inches fills the width of a phone
    "axes.titlesize": "medium",
}
