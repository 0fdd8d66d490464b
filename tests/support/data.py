"""Small generated splits, and submissions for them."""

import io
import zipfile

import numpy as np

from hdrboard_scoring import HdrImage
from hdrboard_scoring.png import encode_png
from hdrboard_synthesis.examples import TIMES, photograph
from hdrboard_synthesis.procedural import harbour
from tests.support.oracle import oracle_scores

HEIGHT, WIDTH = 24, 36
README = (
    b"runtime per image [s] : 0.43\nCPU[1] / GPU[0] : 0\n"
    b"Extra Data [1] / No Extra Data [0] : 1\nOther description : a U-Net: small\n"
)


def npy(value, **options):
    buffer = io.BytesIO()
    np.save(buffer, value, **options)
    return buffer.getvalue()


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


class Split:
    def __init__(self, path, seed, count, height=HEIGHT, width=WIDTH):
        self.path = path
        self.examples = {
            f"{number:04}": photograph(random, harbour(random, height, width, TIMES))
            for number, random in enumerate(np.random.default_rng(seed).spawn(count))
        }
        path.mkdir(parents=True, exist_ok=True)
        for id, example in self.examples.items():
            example.write(path, id)

    def contents(self):
        return {path.name: path.read_bytes() for path in self.path.iterdir()}

    def images(self, noise=0.02):
        random = np.random.default_rng(0)
        return {
            id: HdrImage.from_array(random.normal(example.truth.to_array(), noise))
            for id, example in self.examples.items()
        }

    def files(self, noise=0.02):
        files = {"readme.txt": README}
        for id, image in self.images(noise).items():
            files[f"{id}.png"] = encode_png(image.codes)
            files[f"{id}_alignratio.npy"] = npy(image.ratio)
        return files

    def zip(self, noise=0.02):
        return zip_of(self.files(noise))

    def expected(self, noise=0.02, against=None):
        """The oracle's means for `zip(noise)`."""
        truths = (against or self).examples
        scores = [
            oracle_scores(image, truths[id].truth) for id, image in self.images(noise).items()
        ]
        return {key: float(np.mean([each[key] for each in scores])) for key in scores[0]}

    def displayed(self, noise=0.02, against=None):
        return {key: round(value, 3) for key, value in self.expected(noise, against).items()}


class Data:
    def __init__(self, folder):
        self.validation = Split(folder / "validation", 1, 3)
        self.test = Split(folder / "test", 2, 5)
        self.training = Split(folder / "training", 3, 2)
        self.corrected = Split(folder / "corrected", 4, 3)
