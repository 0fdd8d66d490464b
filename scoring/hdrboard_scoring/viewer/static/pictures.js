// Loads the viewer's pictures, and paints a part of one. pictures.py describes their format.
"use strict";

const CODES = Array.from({ length: 4096 }, (_, code) => Math.expm1(code / 4095 * Math.log1p(2 ** 28)) / 2 ** 16);
const HEAT = [[0, 0, 4], [87, 16, 110], [188, 55, 84], [249, 142, 9], [252, 255, 164]];

function loadScript(src) {
  return new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src });
    script.onload = () => resolve(`data:image/png;base64,${script.png}`);
    script.onerror = () => reject(new Error("This picture is missing from the page’s folder."));
    document.head.append(script);
    script.remove();
  });
}

/** Every `step`th pixel, as RGBA bytes or, if `isHdr`, as 12-bit codes in the same layout. */
async function loadPicture(contents, number, source, step, isHdr, signal) {
  const query = new URLSearchParams({ image: contents.images[number].id, source, step });
  const url = contents.areScripts ? await loadScript(`${contents.pictures}/${number}-${source}.js`) : `${contents.pictures}?${query}`;
  const response = await fetch(url, { signal });
  if (!response.ok) throw new Error((await response.json()).detail);
  const bitmap = await createImageBitmap(await response.blob(), { colorSpaceConversion: "none" });
  const { width, height } = bitmap;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.drawImage(bitmap, 0, 0);
  const bytes = context.getImageData(0, 0, width, height).data;
  if (!isHdr) return { step, width, height, values: bytes };
  const values = new Uint16Array(bytes.length / 2);
  for (let i = 0; i < values.length; i++) values[i] = bytes[i] << 4 | bytes[i + values.length];
  return { step, width, height: height / 2, values };
}

/** The gain that brings a picture's midtones to middle grey. */
function meter({ values }) {
  let sum = 0, count = 0;
  for (let i = 0; i < values.length; i += 4 * 61, count++) {
    const light = CODES[Math.max(values[i], values[i + 1], values[i + 2])];
    sum += Math.sqrt(light / (1 + light));
  }
  return 0.25 / Math.max((sum / count) ** 2, 1e-5);
}

// A shader takes the place of a pixel among a picture's values, and returns its colour as RGBA bytes.
const rgba = (red, green, blue) => 255 << 24 | blue << 16 | green << 8 | red;

function plainShader({ values }) {
  return (i) => rgba(values[i], values[i + 1], values[i + 2]);
}

function toneShader({ values }, gain) {
  const shades = Uint8ClampedArray.from(CODES, (light) => 255 * (1 - 1 / (1 + gain * light)) ** (1 / 2.2));
  return (i) => rgba(shades[values[i]], shades[values[i + 1]], shades[values[i + 2]]);
}

/** The error after the metric's own tone curve, where `largest` is the top of the scale. */
function errorShader({ values: result }, { values: truth }, { mu, rollsOff }, largest) {
  const tones = Float32Array.from(CODES, (light) => Math.log1p(mu * (rollsOff ? Math.tanh(light) : light)) / Math.log1p(mu));
  const colours = Int32Array.from({ length: 256 }, (_, level) => {
    const place = level / 256 * (HEAT.length - 1), low = Math.floor(place);
    return rgba(...HEAT[low].map((channel, c) => channel + (HEAT[low + 1][c] - channel) * (place - low)));
  });
  return (i) => {
    let squares = 0;
    for (let c = 0; c < 3; c++) squares += (tones[result[i + c]] - tones[truth[i + c]]) ** 2;
    return colours[Math.min(255, Math.round(255 * Math.sqrt(squares / 3) / largest))];
  };
}

/** The `view` of a picture, without smoothing. */
function paint(width, height, view, picture, shader) {
  const image = new ImageData(width, height), pixels = new Int32Array(image.data.buffer);
  const sample = (start, length, count, limit) => Int32Array.from(
    { length: count }, (_, n) => Math.min(limit - 1, (start + (n + 0.5) * length / count) / picture.step));
  const columns = sample(view.left, view.width, width, picture.width);
  sample(view.top, view.height, height, picture.height).forEach((row, y) => {
    for (let x = 0; x < width; x++) pixels[y * width + x] = shader(4 * (row * picture.width + columns[x]));
  });
  return image;
}
