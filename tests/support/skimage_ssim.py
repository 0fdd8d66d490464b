"""scikit-image's SSIM with the paper's settings: the oracle, and the benchmark's peer."""

from skimage.metrics import structural_similarity


def skimage_ssim(a, b, data_range):
    return structural_similarity(
        a,
        b,
        gaussian_weights=True,
        sigma=1.5,
        use_sample_covariance=False,
        data_range=data_range,
        channel_axis=-1,
    )
