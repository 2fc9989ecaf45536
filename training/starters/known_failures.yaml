# For the starters' cards: what their worst validation cases show, and what their data lack.
colonoscopy:
  - Small or flat polyps, which it misses, above all where a frame has several.
  - Folds and bulges of normal mucosa, which it can take for a polyp.
  - A polyp's stalk, which it may leave out or take in.
  - It saw no frame without a polyp, and so usually outlines something. It does not detect polyps.
  - It was tested only on the two public collections that it learnt from.
tongue:
  - The back of the tongue in shadow, where its border is a guess.
  - A lower lip of the tongue's own colour, which it can take in.
  - It learnt from one fixed device. Phone photos were only simulated, and no underside was shown.
  - It draws one tongue per image, and never saw an image without one.
dermoscopy:
  - Faint or pink lesions, whose border it misplaces.
  - Lesions that fill the frame or come in patches, of which it outlines only the darkest part.
  - Ink marks, nails and clothing, which it can take for the lesion.
  - It draws one lesion per image, and never saw an image without one.
  - It was tested on ISIC images alone, and not by skin tone or device.
ct-spleen:
  - It learnt from 3 scans and 142 single slices of one collection, all with contrast.
  - It takes each slice alone, so the spleen's top and bottom are the least sure.
  - It keeps one piece, and so leaves out an accessory spleen.
  - It never saw a patient without a spleen, or the head, neck or legs, and may outline something else.
