"""Correcting a mask with clicks and boxes, on SAM 2.1. Only `sam` needs torch."""
