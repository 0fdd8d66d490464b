# Two tracks under constraints, after the rules of the NTIRE 2022 HDR challenge (arXiv:2205.12633).
# Teams give their GMACs in the 2022 layout of readme.txt. Put this file beside the splits that
# `hdrboard dataset build` writes, and set the floors to what a baseline scores on them.
slug: efficient-hdr
title: Efficient HDR
splits:
  training: {path: training, training: true}
  validation: validation
  test: test
tracks:
  - slug: fidelity
    title: Fidelity
    inputs: [short, medium, long]
    limits:
      gmacs: {at_most: 200}
  - slug: complexity
    title: Low complexity
    inputs: [short, medium, long]
    rank_by: gmacs
    limits:
      psnr_mu: {at_least: 34}
      psnr: {at_least: 36}
phases:
  - {slug: development, split: validation, per_day: 5}
  - {slug: final, split: test, total: 3, scores: hidden}
