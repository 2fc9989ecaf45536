"""The page on which the work is done. It puts the panels together and ties them to the canvas."""

from collections.abc import Callable

from napari import Viewer
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QTabWidget

from napari_segssm.assist.tool import AssistTool
from napari_segssm.canvas.case_view import CaseView
from napari_segssm.improve.improve_panel import ImprovePanel
from napari_segssm.panels.case_details import CaseDetails
from napari_segssm.panels.case_header import CaseHeader, ImageHeader
from napari_segssm.panels.commands import Commands
from napari_segssm.panels.drawing_tools import DrawingTools
from napari_segssm.panels.history_panel import HistoryPanel
from napari_segssm.panels.image_trouble import ImageTrouble
from napari_segssm.panels.keys import Keys
from napari_segssm.panels.measurements import Measurements
from napari_segssm.panels.message_bar import MessageBar
from napari_segssm.panels.model_picker import ModelPicker
from napari_segssm.panels.review_bar import ReviewBar, SaveBar
from napari_segssm.panels.study_panel import StudyPanel
from napari_segssm.panels.tidy_tools import TidyTools
from napari_segssm.panels.view_options import ViewOptions
from napari_segssm.panels.widgets import Panel, column, label, scrolling
from napari_segssm.panels.worklist_panel import WorklistPanel
from napari_segssm.state.image_session import ImageSession
from napari_segssm.state.session import Session
from napari_segssm.state.study_session import StudySession


class CasePage(Panel):
    def __init__(
        self, viewer: Viewer, session: Session, messages: MessageBar, leave: Callable[[], None]
    ) -> None:
        super().__init__()
        self.session = session
        self.view = CaseView(viewer)
        self.commands = commands = Commands(self, session, self.view)
        self.assist = AssistTool(commands)
        self._keys = Keys(commands, self.assist.carry)
        drawing = column(DrawingTools(commands), self.assist)
        tools = scrolling(
            ModelPicker(commands),
            column(label("Correct by hand", "heading"), drawing, spacing=2),
            column(label("Adjust the whole outline", "heading"), TidyTools(commands), spacing=2),
            column(label("View", "heading"), ViewOptions(commands), spacing=2),
            Measurements(session),
            None,
        )
        if isinstance(session, StudySession):
            self.tabs = QTabWidget()
            self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.tabs.addTab(tools, "Outline")
            self.tabs.addTab(WorklistPanel(session), "Cases")
            self.tabs.addTab(scrolling(CaseDetails(session), HistoryPanel(session)), "Details")
            self.tabs.addTab(scrolling(ImprovePanel(session), None), "Improve")
            self.tabs.addTab(scrolling(StudyPanel(session, leave), None), "Study")
            self.tabs.currentChanged.connect(self._on_tab)
            header = CaseHeader(session, commands)
            footer = column(ImageTrouble(session), ReviewBar(session, commands))
            self.setLayout(column(header, self.tabs, messages, footer))
        else:
            assert isinstance(session, ImageSession)
            footer = column(SaveBar(session, commands))
            self.setLayout(column(ImageHeader(session, leave), tools, messages, footer))
        self.layout().setStretch(1, 1)
        self._panels = [each for each in self.findChildren(Panel) if each is not messages]
        self._drafted = False
        session.opened.connect(self._show_document)
        self._show_document()

    def refresh(self) -> None:
        self.view.set_classes(self.session.classes)
        self.view.update_doubt()
        document = self.session.document
        if document and document.draft and not self._drafted:
            # A scan's draft comes late, and the user is still on an arbitrary slice.
            self._drafted = True
            if document.untouched and not self.view.has_moved:
                self.view.go_to_mask()
        for panel in self._panels:
            if panel.isVisibleTo(self):
                panel.refresh()

    def commit(self) -> None:
        """Hand over whatever is still being typed."""
        for details in self.findChildren(CaseDetails):
            details.commit()

    def dismantle(self) -> None:
        self.session.opened.disconnect(self._show_document)
        for panel in self.findChildren(ImprovePanel):
            panel.dismantle()
        self.assist.dismantle()
        self._keys.close()
        self.view.close()

    def _show_document(self) -> None:
        self.view.set_classes(self.session.classes)
        self.view.show(self.session.document)
        self._drafted = False

    def _on_tab(self) -> None:
        self.refresh()
