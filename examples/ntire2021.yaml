# The final results of the NTIRE 2021 HDR challenge, as published. It needs no data:
#
#     hdrboard challenge load examples/ntire2021.yaml
#     hdrboard report ntire2021
#
# With the test split's path filled in and the phase reopened, new teams can submit beside them.
slug: ntire2021
title: NTIRE 2021 HDR
description: |
  The published results of the *NTIRE 2021 Challenge on High Dynamic Range Imaging*, by
  Pérez-Pellitero, Catley-Chandar, Leonardis, Timofte and others (arXiv:2106.01439).
splits:
  test:
tracks:
  - {slug: single, title: "Track 1: Single frame", inputs: [medium]}
  - {slug: multi, title: "Track 2: Multiple frames", inputs: [short, medium, long]}
phases:
  - {slug: final, split: test, closes: 2021-03-20T23:59:00-12:00}
reported:
  - track: single
    phase: final
    source: Pérez-Pellitero et al., arXiv:2106.01439, Table 1
    results:
      - team: NOAHTCV
        user: noahtcv
        scores: {psnr_mu: 34.804, psnr: 32.867}
        runtime: 61.52
        gpu: Tesla P100
        ensemble: flips, transpose
      - team: XPixel
        user: Xy Chen
        scores: {psnr_mu: 34.736, psnr: 32.285}
        runtime: 0.53
        gpu: RTX 2080 Ti
      - team: BOE-IOT-AIBD
        user: chenguannan1981
        scores: {psnr_mu: 34.414, psnr: 33.490}
        runtime: 5.00
        gpu: Tesla V100
      - team: CET CVLab
        user: akhilkashok
        scores: {psnr_mu: 33.874, psnr: 32.068}
        runtime: 0.20
        gpu: Tesla P100
        ensemble: flips, rotation
      - team: CVRG
        user: sharif apu
        scores: {psnr_mu: 32.778, psnr: 31.021}
        runtime: 1.10
        gpu: GTX 1060
      - {team: no processing, reference: true, scores: {psnr_mu: 25.266, psnr: 27.408}}
  - track: multi
    phase: final
    source: Pérez-Pellitero et al., arXiv:2106.01439, Table 2
    results:
      - team: MegHDR
        user: liuzhen
        scores: {psnr_mu: 37.527, psnr: 39.497}
        runtime: 1.35
        gpu: RTX 2080 Ti
        ensemble: flips, transpose
      - team: SuperArtifacts
        user: evelynchee
        scores: {psnr_mu: 36.968, psnr: 38.723}
        runtime: 3.80
        gpu: RTX 2080 Ti
      - team: NOAHTCV
        user: noahtcv
        scores: {psnr_mu: 36.452, psnr: 37.250}
        runtime: 1.26
        gpu: Tesla V100
      - team: ZJU231
        user: ZJU231
        scores: {psnr_mu: 35.912, psnr: 36.900}
        runtime: 2.96
        gpu: RTX 2080 Ti
        ensemble: flips, rotation, ×4 models
      - team: Samsung Research Bangalore
        user: AnointedKnight
        scores: {psnr_mu: 37.151, psnr: 39.408}
        runtime: 15.77
        gpu: Tesla P40
        ensemble: flips, transpose
        unranked: Its submission was incomplete, and could not be reproduced.
      - {team: no processing, reference: true, scores: {psnr_mu: 25.266, psnr: 27.408}}
