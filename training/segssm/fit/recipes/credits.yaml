# Public datasets, by the name of their folder. A model file credits those that it was trained on.
data:
  sources:
    isic2017: {title: ISIC 2017, credit: "Codella et al., ISBI 2018 (ISIC)", terms: CC0}
    clinicdb:
      title: CVC-ClinicDB
      credit: Bernal et al., CMIG 2015
      terms: Research and education only
    kvasir:
      title: Kvasir-SEG
      credit: Jha et al., MMM 2020
      terms: Research and education only
    biohit:
      title: BioHit tongue images
      credit: BioHit TongeImageDataset
      terms: "None stated: treat as research only"
    spleen-volumes:
      title: BTCV volumes
      credit: Landman et al., MICCAI 2015; preprocessed by Ouyang et al.
      terms: "Reported as CC BY 4.0, unconfirmed: treat as research only"
    abdomen-slices:
      title: BTCV slices
      credit: Landman et al., MICCAI 2015; slices by IMIS-Bench
      terms: "Reported as CC BY 4.0, unconfirmed: treat as research only"
