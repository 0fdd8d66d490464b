slug: demo
title: Harbour HDR
organizers: [organizer]
description: |
  Recover the high dynamic range of a harbour at dusk from noisy 8-bit frames, in which the sun and
  the lamps are clipped, and the camera, the boat and the water move.

  This challenge is a demonstration. Its scenes are generated, and each team is a simple filter.
splits:
  training: {path: training, training: true}
  validation: validation
  test: test
  video-validation: video/validation
  video-test: video/test
tracks:
  - {slug: single, title: Single frame, inputs: [medium], baselines: $single}
  - {slug: multi, title: Multiple frames, inputs: [short, medium, long], baselines: $multi}
  - slug: video
    title: Video
    protocol: hdr-video
    splits: {development: video-validation, final: video-test}
    baselines: $video
phases:
  - {slug: development, split: validation, opens: $opens, closes: $changes, per_day: 10}
  - {slug: final, split: test, opens: $changes, closes: $closes, total: 3, scores: hidden}
