"""The size and colour of what is outlined, kept up to date in the background."""

from functools import partial
from html import escape

from qtpy.QtCore import Qt, QTimer

from napari_segssm.panels.widgets import Panel, column, label
from napari_segssm.state.document import Document
from napari_segssm.state.session import Session
from segssm.evaluation.measurements import Measurement, measure

_PAUSE_MS = 250


class Measurements(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._wanted: tuple[Document | None, int] = (None, 0)
        self.text = label(wrap=True)
        self.text.setTextFormat(Qt.TextFormat.RichText)
        self.setLayout(column(self.text))
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._measure)

    def refresh(self) -> None:
        document = self._session.document
        wanted = (document, document.version if document else 0)
        if wanted != self._wanted:
            if document is not self._wanted[0]:
                self.text.clear()
            self._wanted = wanted
            self._pause.start()

    def _measure(self) -> None:
        session, (document, _) = self._session, self._wanted
        # The mask is about to change, and measuring a large one would hold that up.
        if document and not (document.painting or session.assister.is_answering):
            work = partial(measure, document.mask.copy(), document.image)
            session.chores.submit(work, partial(self._show, self._wanted), session.services.report)
        elif document:
            self._pause.start()

    def _show(self, measured: object, found: dict[int, Measurement]) -> None:
        if measured == self._wanted:
            names = self._session.classes
            lines = [
                describe(names.get(number, str(number)), each) for number, each in found.items()
            ]
            self.text.setText("<br>".join(lines) or "Nothing is outlined.")


def describe(name: str, found: Measurement) -> str:
    """One class's measurements, as HTML."""
    in_mm = found.unit == "mm"
    area = f"{found.area:,.1f} mm²" if in_mm else f"{found.area:,.0f} pixels"
    across = (
        f"{found.longest_diameter:,.1f} mm" if in_mm else f"{found.longest_diameter:,.0f} pixels"
    )
    parts = [f"area {area}", f"longest diameter {across}"]
    if found.volume_ml is not None:
        parts = [f"volume {found.volume_ml:,.1f} ml", f"largest {parts[0]}", parts[1]]
    if found.mean_hu is not None:
        parts.append(f"mean {found.mean_hu:.0f} HU")
    if found.mean_colour is not None:
        rgb = ", ".join(f"{value:.0f}" for value in found.mean_colour)
        patch = f'<span style="background-color: rgb({rgb})">&nbsp;&nbsp;&nbsp;&nbsp;</span>'
        parts.append(f"mean colour {patch} RGB&nbsp;{rgb.replace(' ', '&nbsp;')}")
    return f"<b>{escape(name)}</b>: {', '.join(parts)}"
