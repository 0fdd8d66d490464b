// The viewer's tables of scores, worst first.
"use strict";

/** Children that are strings stay text. */
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function formatScore(metric, scores) {
  return scores?.[metric.name]?.toFixed(metric.decimals) ?? "–";
}

/** By the entries' mean. `kind` is "images" or "scenes". Those without a value go last. */
function worstFirst(keys, entries, kind, metric) {
  const badness = new Map(keys.map((key) => {
    const values = entries.map((entry) => entry[kind][key]?.[metric.name]).filter(Number.isFinite);
    return [key, values.length ? metric.sign * values.reduce((a, b) => a + b) / values.length : -Number.MAX_VALUE];
  }));
  return keys.toSorted((a, b) => badness.get(b) - badness.get(a));
}

function scoreTable(title, keys, entries, kind, metric, onPick) {
  const rows = keys.map((key) => {
    const button = element("button", { type: "button", onclick: () => onPick(key) }, key);
    const cells = entries.map((entry) => element("td", {}, formatScore(metric, entry[kind][key])));
    const row = element("tr", {}, element("th", { scope: "row" }, button), ...cells);
    row.dataset[kind] = key;
    return row;
  });
  const headings = [title, ...entries.map((entry) => entry.name)].map((text) => element("th", {}, text));
  return element("section", {},
    element("h2", {}, `${metric.heading} by ${title.toLowerCase()}, worst first`),
    element("div", { className: "scores", tabIndex: 0 },
      element("table", {}, element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows))));
}
