name: napari-segssm
display_name: SegSSM
categories: [Annotation, Segmentation, IO]
contributions:
  commands:
    - id: napari-segssm.workbench
      title: Annotate images
      python_name: napari_segssm.workbench:Workbench
    - id: napari-segssm.open_study
      title: Open a study
      python_name: napari_segssm.study_reader:get_reader
  widgets:
    - command: napari-segssm.workbench
      display_name: Annotate
  readers:
    - command: napari-segssm.open_study
      filename_patterns: ["*study.sqlite"]
      accepts_directories: true
