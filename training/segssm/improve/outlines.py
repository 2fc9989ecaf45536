"""The colours in a comparison's pictures. They stay apart for the colour-blind too."""

OUTLINES = {"Approved": (255, 255, 255), "Current model": (255, 170, 0), "New model": (0, 110, 255)}
