"""The assist tool: clicks and boxes that SAM turns into corrections."""
