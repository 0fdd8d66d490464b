// While a [data-busy] element is on the page, keeps its [data-live] regions current.
// [data-slowly-busy] is for work that takes minutes, on pages that crowds have open.

const POLL_MILLISECONDS = 1000;

/** Returns a function that refreshes the regions now. */
export function watchLiveRegions(enhance) {
  const shown = new Map();
  let timer;

  function schedule(anyway = false) {
    clearTimeout(timer);
    if (anyway || document.querySelector("[data-busy]")) timer = setTimeout(refresh, POLL_MILLISECONDS);
    else if (document.querySelector("[data-slowly-busy]")) timer = setTimeout(refresh, 10 * POLL_MILLISECONDS);
  }

  async function refresh() {
    if (document.hidden) return schedule(true);
    const response = await fetch(location.href).catch(() => null);
    const html = response?.ok && await response.text().catch(() => null);
    if (!html) return schedule(true); // the server may be restarting
    if (response.redirected) return location.reload(); // logged out meanwhile

    const page = new DOMParser().parseFromString(html, "text/html");
    for (const region of page.querySelectorAll("[data-live]")) {
      // An unchanged region keeps its sort order and focus.
      if (shown.get(region.id) === region.outerHTML) continue;
      shown.set(region.id, region.outerHTML);
      const focused = document.activeElement.closest("form")?.getAttribute("action");
      document.getElementById(region.id)?.replaceWith(region);
      enhance(region);
      if (focused) region.querySelector(`form[action="${CSS.escape(focused)}"] button`)?.focus();
    }
    schedule();
  }

  schedule();
  return refresh;
}
