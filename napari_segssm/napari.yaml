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
    - id: napari-segssm.read_scan
      title: Open a scan or its mask
      python_name: napari_segssm.readers:get_reader
    - id: napari-segssm.write_labels
      title: Save a mask
      python_name: napari_segssm.writers:write_labels
    - id: napari-segssm.sample_dermoscopy
      title: Draw a sample of kind dermoscopy
      python_name: napari_segssm.samples:dermoscopy
    - id: napari-segssm.sample_colonoscopy
      title: Draw a sample of kind colonoscopy
      python_name: napari_segssm.samples:colonoscopy
    - id: napari-segssm.sample_ct
      title: Draw a sample of kind ct
      python_name: napari_segssm.samples:ct
    - id: napari-segssm.sample_tongue
      title: Draw a sample of kind tongue
      python_name: napari_segssm.samples:tongue
  widgets:
    - command: napari-segssm.workbench
      display_name: Annotate
  readers:
    - command: napari-segssm.open_study
      filename_patterns: ["*study.sqlite"]
      accepts_directories: true
    - command: napari-segssm.read_scan
      filename_patterns: ["*.nii", "*.nii.gz", "*.nrrd", "*.nhdr", "*.dcm", "*.dicom", "*.ima"]
      accepts_directories: true
  writers:
    - command: napari-segssm.write_labels
      display_name: Mask
      layer_types: [labels]
      filename_extensions: [.png, .tif, .tiff, .nii.gz, .nii, .nrrd, .dcm]
  sample_data:
    - command: napari-segssm.sample_dermoscopy
      key: dermoscopy
      display_name: Dermoscopy (synthetic)
    - command: napari-segssm.sample_colonoscopy
      key: colonoscopy
      display_name: Colonoscopy (synthetic)
    - command: napari-segssm.sample_ct
      key: ct
      display_name: CT of the abdomen (synthetic)
    - command: napari-segssm.sample_tongue
      key: tongue
      display_name: Tongue (synthetic)
