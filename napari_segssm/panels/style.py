"""The few looks that the dock adds to napari's theme."""

from napari.utils.theme import get_theme

from segssm.study import Status

# Dark enough for white text, in either theme.
STATUS_COLOURS: dict[Status, str] = {
    "new": "#667080",
    "draft": "#2f6fd0",
    "edited": "#8a56c9",
    "approved": "#1d8348",
    "flagged": "#c0490f",
    "skipped": "#7a6a55",
}


def style_sheet(theme_name: str) -> str:
    theme = get_theme(theme_name)
    size = float(theme.font_size.removesuffix("pt"))
    dark = theme.type == "dark"
    return f"""
        #title {{ font-size: {size + 3}pt; font-weight: bold; }}
        #heading {{ font-weight: bold; }}
        #quiet {{ color: {"#aab0b8" if dark else "#5a5c60"}; }}
        #primary {{ background: #1d8348; color: white; font-weight: bold; padding: 8px; }}
        #primary:hover {{ background: #239b56; }}
        #primary:disabled {{ background: {theme.foreground}; color: {theme.highlight}; }}
        #entry {{ text-align: left; padding: 6px; }}
        #note, #error {{ border-radius: 3px; padding: 5px; }}
        #note {{ background: {"#2b3a55" if dark else "#d5e1f7"}; }}
        #error {{ background: {"#6b1f26" if dark else "#f8d0d0"}; }}
        #dropzone {{ border: 2px dashed {theme.secondary}; border-radius: 6px; }}
        QToolButton {{ background: {theme.primary}; border-radius: 2px; padding: 3px 0; }}
        QToolButton:hover {{ background: {theme.highlight}; }}
        QToolButton:checked {{ background: {theme.current}; }}
        QListView#list {{ background: {theme.foreground}; }}
        QListWidget#list::item {{ padding: 3px; }}
        QListView#list::item:selected {{ background: {theme.current}; }}
        QProgressBar {{ background: {theme.primary}; border: 0; max-height: 6px; }}
        QProgressBar::chunk {{ background: #239b56; }}
    """
