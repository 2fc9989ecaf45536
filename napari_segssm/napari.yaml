name: napari-segssm
display_name: SegSSM
categories: [Annotation, Segmentation, IO]
contributions:
  commands:
    - id: napari-segssm.workbench
      title: Annotate images
      python_name: napari_segssm.workbench:Workbench
  widgets:
    - command: napari-segssm.workbench
      display_name: Annotate
