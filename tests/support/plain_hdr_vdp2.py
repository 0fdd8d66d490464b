"""Q of HDR-VDP 2.2.1, formula by formula in float64: the oracle, and the benchmark's peer."""

import tomllib
from importlib.resources import files

import numpy as np
from scipy import fft, ndimage, sparse
from scipy.integrate import cumulative_trapezoid

_KERNEL_FILE = files("hdrboard_scoring.perceptual.hdr_vdp2") / "sp3_kernels.toml"
KERNELS = tomllib.loads(_KERNEL_FILE.read_text("utf-8"))
SCATTER_A = [0.42483859630129, 0.57243510393648, 0.00016757623916494, 0.0025587235230643]
SCATTER_B = [0.028, 0.37, 37, 360]
RGB_WEIGHTS = [
    [0.198996120338, 0.0410058604076, 0.0143773686211],
    [0.404762607038, 0.254923306441, 0.480920841084],
    [0.0543906192553, 0.0500122489593, 0.454275895669],
]
LUMINANCE_WEIGHTS = [[0.601847152245, 0.316708295579, 0.9046706546]]
CSF_LUMINANCES = [0.002, 0.02, 0.2, 2, 20, 150]
CSF_PARAMETERS = [
    [0.991265, 0.800889, 0.476505, 0.405782, 0.334278, 0.394533],
    [3.74038, 3.54104, 4.37453, 4.40602, 3.79542, 2.7755],
    [0.50722, 0.682505, 0.750315, 0.935314, 1.07327, 1.16577],
    [4.46044, 4.94958, 5.28678, 5.61425, 6.4635, 7.45665],
]
POOLING_FREQUENCIES = [0.1172, 0.2344, 0.4688, 0.9375, 1.875, 3.75, 7.5, 15, 30, 60]
POOLING_WEIGHTS = [0, 0, 0.0003, 0.0003, 0.0398, 0.2690, 0.2142, 0.2832, 0.2832, 0]
P, Q = 10**0.544068, 10**0.49576


def linear_light(image, encoding):
    v = image.astype(np.float64)
    if encoding != "sRGB-display":
        return v
    return 1 + 99 * np.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4)


def frequencies(shape, rate):
    return rate * np.hypot(fft.fftfreq(2 * shape[0])[:, None], fft.rfftfreq(2 * shape[1]))


def padded_filter(plane, gain, padding):
    h, w = plane.shape
    padded = np.pad(plane, ((0, h), (0, w)), constant_values=padding)
    return fft.irfft2(fft.rfft2(padded) * gain)[:h, :w]


def resizing_matrix(n, m):
    t = min(1, m / n)
    u = (np.arange(m)[:, None] + 0.5) * n / m - 0.5
    i = np.floor(u - 2 / t).astype(int) + np.arange(int(4 / t) + 2)
    x = np.abs(t * (u - i))
    k = np.select(
        [x <= 1, x <= 2], [1.5 * x**3 - 2.5 * x**2 + 1, 2 - 4 * x + 2.5 * x**2 - x**3 / 2]
    )
    k /= k.sum(axis=1, keepdims=True)
    columns = np.r_[0:n, n - 1 : -1 : -1][i % (2 * n)]
    rows = np.repeat(np.arange(m), i.shape[1])
    return sparse.csr_array((k.ravel(), (rows, columns.ravel())), shape=(m, n))


def resize(plane, shape):
    if plane.shape == shape:
        return plane
    down, across = map(resizing_matrix, plane.shape, shape)
    return down @ plane @ across.T


def correlate(plane, name):
    return ndimage.correlate(plane, KERNELS[name], mode="mirror")


def csf(rho, lg_l):
    c1, c2, c3, c4 = (np.interp(lg_l, np.log10(CSF_LUMINANCES), c) for c in CSF_PARAMETERS)
    return c4 * np.sqrt((1 - np.exp(-((rho / 7) ** 2))) ** c3 / (1 + (c1 * rho) ** c2))


def receptor_response(signals):
    x = np.linspace(-5, 5, 2048)
    lum = 10**x
    overall = 30.162 * (1 + (4.0627 / lum) ** 1.6596) ** -0.2712
    y = np.abs(np.log10(lum / 1.1732))
    rod = 10**1.1414 * np.exp(-np.where(lum > 1.1732, y**2.9899 / 0.5547, y**1.2167 / 1.1478))
    cone = 0.5 * np.interp(2 * lum, lum, np.maximum(overall - rod, 0.001))
    response = 0
    for signal, s in zip(signals, (cone, cone, rod), strict=True):
        table = 1.7318442143 * np.log(10) * cumulative_trapezoid(s, x, initial=0)
        response += np.interp(np.log10(signal), x, table)
    return response - response.mean()


def decompose(light, scatter):
    """The bands by scale and orientation, the low-pass residue, and the adapting luminance."""
    retinal = [padded_filter(x, scatter, 1e-5).clip(1e-5, 1e10) for x in np.moveaxis(light, -1, 0)]
    weights = RGB_WEIGHTS if len(retinal) == 3 else LUMINANCE_WEIGHTS
    signals = np.einsum("cr,cyx->ryx", weights, retinal)
    response = receptor_response(signals)
    bands, low = [[correlate(response, "highpass0")]], correlate(response, "lowpass0")
    side = min(response.shape)
    while side >= 17:
        bands.append([correlate(low, f"band{o}") for o in range(4)])
        low, side = correlate(low, "lowpass")[::2, ::2], side // 2
    return bands, low, signals[0] + signals[1]


def activity(test_band, ref_band):
    weaker = np.minimum(np.abs(test_band), np.abs(ref_band))
    return ndimage.correlate(weaker, np.full((3, 3), 1 / 9), mode="constant")


def plain_quality(test, reference, encoding, ppd):
    x_test, x_ref = linear_light(test, encoding), linear_light(reference, encoding)
    rho = frequencies(x_ref.shape, ppd)
    scatter = sum(a * np.exp(-b * rho) for a, b in zip(SCATTER_A, SCATTER_B, strict=True))
    b_test, low_test, a_test = decompose(x_test, scatter)
    b_ref, low_ref, a_ref = decompose(x_ref, scatter)
    n = len(b_ref) - 1
    rho = frequencies(low_ref.shape, 2 * np.sqrt(2) * ppd / 2 ** (n + 2))
    for bands, low, a in (b_test, low_test, a_test), (b_ref, low_ref, a_ref):
        bands.append([padded_filter(low, csf(rho, np.log10(a.mean())), low_ref.mean())])

    adaptation = np.log10(np.clip((a_test + a_ref) / 2, 1e-5, 1e5))
    with np.errstate(divide="ignore", invalid="ignore"):
        changed = (np.abs(x_test - x_ref) / x_ref > 0.001).any(axis=-1).astype(np.float64)
    m = [list(map(activity, *pair)) for pair in zip(b_test, b_ref, strict=True)]
    grid, score = np.linspace(-5, 5, 256), 100
    for b in range(n + 2):
        f, g, shape = ppd / 2 ** (b + 1), 2**b, m[b][0].shape
        s = np.interp(resize(adaptation, shape), grid, csf(f, grid)) if b <= n else 1
        delta = resize(changed, shape)
        for o in range(len(m[b])):
            others = sum(m[b][other] for other in range(len(m[b])) if other != o)
            adjacent = sum(
                np.maximum(resize(m[c][o % len(m[c])], shape), 0) / 2**c
                for c in (b - 1, b + 1)
                if 0 <= c <= n
            )
            noise = g * (
                10**0.189065 * (s * m[b][o] / g) ** Q
                + 10**0.449199 * (s * others / g) ** Q
                + 10**1.52512 * (s * adjacent) ** Q
            )
            excitation = (np.abs(b_test[b][o] - b_ref[b][o]) / g) ** P
            d = g * excitation / np.sqrt(s ** (-2 * P) + noise**2)
            r = np.sqrt(np.sum((d * delta) ** 2)) / d.size
            weight = np.interp(f, POOLING_FREQUENCIES, POOLING_WEIGHTS)
            score -= weight * (np.log(r + 1e-12) - np.log(1e-12))
    return float(score)
