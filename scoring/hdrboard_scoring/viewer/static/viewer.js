// Panels of one image that zoom and pan together.
"use strict";

const OVERVIEW_WIDTH = 640;
const SMALLEST_VIEW = 8;
const STRIP = { side: 360, caption: 34, gap: 6 };

class Viewer {
  constructor(root) {
    this.root = root;
    this.contents = JSON.parse(root.firstElementChild.textContent);
    this.numbers = new Map(this.contents.images.map((image, number) => [image.id, number]));
    this.panels = this.makePanels();
    this.grid = element("div", { className: "panels" }, ...this.panels.map((panel) => panel.figure));
    this.grid.style.setProperty("--columns", Math.max(this.contents.entries.length + 1, this.contents.inputs.length));
    this.tables = element("div", { className: "tables" });
    root.append(this.makeControls(), this.grid, this.hint = element("p", { className: "hint" }), this.tables);
    this.sort();
    const wanted = new URLSearchParams(location.hash.slice(1)).get("image");
    this.show(this.numbers.has(wanted) ? wanted : this.order[0]);
    new ResizeObserver(() => this.redraw()).observe(this.grid);
  }

  get metric() { return this.contents.metrics[this.metricChoice.selectedIndex]; }

  get image() { return this.contents.images[this.number]; }

  makePanels() {
    const { entries, inputs } = this.contents;
    return [
      { kind: "truth", source: "truth", name: "Ground truth" },
      ...entries.map((entry) => ({ kind: "entry", source: entry.source, name: entry.name, entry })),
      ...entries.map((entry) => ({ kind: "error", source: entry.source, name: `Error of ${entry.name}` })),
      ...inputs.map((source) => ({ kind: "input", source, name: inputs.length > 1 ? `Input: ${source}` : "Input" })),
    ].map((panel) => {
      panel.canvas = element("canvas", { tabIndex: 0, role: "img", ariaLabel: panel.name });
      panel.caption = element("span");
      panel.figure = element("figure", { className: panel.kind },
        panel.canvas, element("figcaption", {}, element("bdi", {}, panel.name), panel.caption));
      this.listenTo(panel.canvas);
      return panel;
    });
  }

  makeControls() {
    const labelled = (text, ...controls) => element("label", {}, text, ...controls);
    const button = (text, onclick) => element("button", { type: "button", onclick }, text);
    const slider = (min, max, value) => element("input", { type: "range", min, max, step: 0.25, value, oninput: () => this.redraw() });
    const toggle = (text, kind) => labelled(element("input", {
      type: "checkbox", checked: true,
      onchange: ({ target }) => this.panels.forEach((panel) => panel.kind === kind && (panel.figure.hidden = !target.checked)) ?? this.redraw(),
    }), text);
    const move = (by) => this.show(this.order.at((this.order.indexOf(this.image.id) + by) % this.order.length));
    this.imageChoice = element("select", { onchange: () => this.show(this.imageChoice.value) },
      ...this.contents.images.map(({ id }) => new Option(id, id)));
    this.metricChoice = element("select", { onchange: () => this.sort() ?? this.redraw() },
      ...this.contents.metrics.map((metric) => new Option(metric.heading)));
    return element("div", { className: "controls" },
      labelled("Image", this.imageChoice), button("Worse", () => move(-1)), button("Better", () => move(1)),
      labelled("Metric", this.metricChoice),
      labelled("Exposure", this.exposure = slider(-10, 10, 0), this.stops = element("output")),
      labelled("Error gain", this.errorGain = slider(-2, 5, 0)),
      toggle("Error maps", "error"), toggle("Inputs", "input"),
      button("Fit", () => this.fit()), button("Export crop strip", () => this.exportStrip()));
  }

  sort() {
    const { images, entries, sceneWord } = this.contents;
    const table = (title, keys, kind, onPick) => scoreTable(title, keys, entries, kind, this.metric, (key) => {
      this.show(onPick(key));
      this.root.scrollIntoView();
    });
    this.order = worstFirst(images.map(({ id }) => id), entries, "images", this.metric);
    const scenes = worstFirst([...new Set(images.map(({ scene }) => scene).filter(Boolean))], entries, "scenes", this.metric);
    const worstOf = (scene) => this.order.find((id) => images[this.numbers.get(id)].scene === scene);
    this.tables.replaceChildren(table("Image", this.order, "images", (id) => id));
    if (scenes.length) this.tables.append(table(sceneWord[0].toUpperCase() + sceneWord.slice(1), scenes, "scenes", worstOf));
  }

  show(id) {
    const earlierSize = String(this.image?.size);
    this.number = this.numbers.get(this.imageChoice.value = id);
    history.replaceState(null, "", `#${new URLSearchParams({ image: id })}`);
    this.loading?.abort();
    [this.loading, this.levels, this.faults, this.midtoneGain] = [new AbortController(), new Map(), new Map(), null];
    this.overviewStep = this.contents.areScripts ? 1 : Math.min(Math.ceil(this.image.size[1] / OVERVIEW_WIDTH), 64);
    this.load(this.overviewStep);
    String(this.image.size) === earlierSize ? this.redraw() : this.fit(); // frames of a video keep the crop
  }

  /** Fetches every picture at this step, once. */
  load(step) {
    if (this.levels.has(step)) return this.levels.get(step).loaded;
    const { signal } = this.loading, pictures = new Map(), faults = this.faults;
    const loads = this.panels.filter(({ kind }) => kind !== "error").map(({ kind, source }) =>
      loadPicture(this.contents, this.number, source, step, kind !== "input", signal)
        .then((picture) => pictures.set(source, picture), (error) => faults.set(source, error.message))
        .then(() => this.redraw()));
    this.levels.set(step, { pictures, loaded: Promise.all(loads) });
    return this.levels.get(step).loaded;
  }

  fit() {
    const [height, width] = this.image.size;
    this.view = { left: 0, top: 0, width, height };
    this.redraw();
  }

  /** Zooms about a point given as shares of the view, then pans by such shares. */
  move({ zoom = 1, x = 0.5, y = 0.5, right = 0, down = 0 }) {
    const [fullHeight, fullWidth] = this.image.size, old = this.view;
    const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
    const width = clamp(old.width / zoom, SMALLEST_VIEW, fullWidth), height = width * fullHeight / fullWidth;
    this.view = {
      width, height,
      left: clamp(old.left + x * (old.width - width) + right * width, 0, fullWidth - width),
      top: clamp(old.top + y * (old.height - height) + down * height, 0, fullHeight - height),
    };
    if (width < fullWidth) this.load(1);
    this.redraw();
  }

  listenTo(canvas) {
    const at = (event) => ({ x: event.offsetX / canvas.clientWidth, y: event.offsetY / canvas.clientHeight });
    const keys = {
      "+": { zoom: 1.5 }, "=": { zoom: 1.5 }, "-": { zoom: 1 / 1.5 },
      ArrowLeft: { right: -0.1 }, ArrowRight: { right: 0.1 }, ArrowUp: { down: -0.1 }, ArrowDown: { down: 0.1 },
    };
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.move({ zoom: 2 ** Math.max(-0.5, Math.min(0.5, -event.deltaY / (event.deltaMode ? 6 : 200))), ...at(event) });
    }, { passive: false });
    canvas.ondblclick = (event) => this.move({ zoom: 2, ...at(event) });
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = ({ buttons, movementX, movementY }) =>
      buttons && this.move({ right: -movementX / canvas.clientWidth, down: -movementY / canvas.clientHeight });
    canvas.onkeydown = (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.move(keys[event.key]);
    };
  }

  get largestError() { return 0.1 / 2 ** this.errorGain.valueAsNumber; }

  /** From the finest step at which its pictures have arrived, or null. */
  render({ kind, source }, width, height) {
    const { pictures } = [this.levels.get(1), this.levels.get(this.overviewStep)]
      .find((level) => level?.pictures.has(source) && (kind === "input" || level.pictures.has("truth"))) ?? {};
    if (!pictures) return null;
    const picture = pictures.get(source), truth = pictures.get("truth");
    if (kind === "input") return paint(width, height, this.view, picture, plainShader(picture));
    const gain = (this.midtoneGain ??= meter(truth)) * 2 ** this.exposure.valueAsNumber;
    const shader = kind === "error" ? errorShader(picture, truth, this.contents, this.largestError) : toneShader(picture, gain);
    return paint(width, height, this.view, picture, shader);
  }

  scoreOf({ entry }) {
    return entry ? `${formatScore(this.metric, entry.images[this.image.id])} ${this.metric.unit}`.trim() : "";
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      const { left, top, width, height } = this.view;
      let isWhole = true;
      for (const panel of this.panels.filter(({ figure }) => !figure.hidden)) {
        const { canvas } = panel;
        canvas.width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
        canvas.height = Math.max(1, Math.round(canvas.width * height / width));
        const image = this.render(panel, canvas.width, canvas.height);
        if (image) canvas.getContext("2d").putImageData(image, 0, 0);
        isWhole &&= Boolean(image || this.faults.has(panel.source));
        panel.caption.textContent = this.faults.get(panel.source) ?? this.scoreOf(panel);
      }
      this.root.ariaBusy = !isWhole;
      this.stops.value = `${this.exposure.value > 0 ? "+" : ""}${this.exposure.value} EV`;
      this.hint.textContent = `${Math.round(width)}×${Math.round(height)} pixels from ${Math.round(left)}, ${Math.round(top)}. ` +
        "Scroll, double-click or press + to zoom, and drag to pan. Error maps run from black, for none, " +
        `to yellow at ${this.largestError.toPrecision(2)} of the µ-law range.`;
      for (const row of this.tables.querySelectorAll("[data-images]")) row.ariaCurrent = row.dataset.images === this.image.id;
    });
  }

  /** The panels in view, side by side, each pixel enlarged a whole number of times. */
  async exportStrip() {
    await this.load(1);
    this.view = Object.fromEntries(Object.entries(this.view).map(([key, value]) => [key, Math.max(Math.floor(value), key === "height")]));
    const shown = ["input", "entry", "truth", "error"].flatMap((kind) => this.panels.filter((panel) => panel.kind === kind && !panel.figure.hidden));
    const scale = Math.ceil(STRIP.side / this.view.width), width = this.view.width * scale, height = this.view.height * scale;
    const caption = Math.round(STRIP.caption * width / STRIP.side);
    const strip = new OffscreenCanvas(shown.length * (width + STRIP.gap) - STRIP.gap, height + caption), context = strip.getContext("2d");
    context.fillStyle = "white";
    context.fillRect(0, 0, strip.width, strip.height);
    Object.assign(context, { fillStyle: "black", font: `${0.6 * caption}px sans-serif`, textAlign: "center", textBaseline: "middle" });
    shown.forEach((panel, place) => {
      const left = place * (width + STRIP.gap), image = this.render(panel, width, height);
      if (image) context.putImageData(image, left, 0);
      context.fillText([panel.name, this.scoreOf(panel)].filter(Boolean).join(", "), left + width / 2, height + caption / 2, width);
    });
    const href = URL.createObjectURL(await strip.convertToBlob());
    element("a", { href, download: `${this.image.id}-${this.view.left}-${this.view.top}.png` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    this.redraw();
  }
}

for (const root of document.querySelectorAll(".viewer")) new Viewer(root);
