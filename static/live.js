// Keeps the parts of a page that are marked data-live up to date with the clusters.

const intervalMs = 3000;

/** The markup that the server last gave each region, since the browser changes its own when a section is opened. */
const given = new Map([...document.querySelectorAll("[data-live]")].map((region) => [region.id, region.innerHTML]));

/**
 * Swaps a region's content, and leaves the reader's focus and open sections as they were.
 * @param {Element} shown
 * @param {Element} fresh
 */
function replace(shown, fresh) {
  const focusable = "a, summary, [tabindex]";
  const focused = [...shown.querySelectorAll(focusable)].find((element) => element === document.activeElement);
  const open = new Map([...shown.querySelectorAll("details")].map((section) => [section.dataset.key, section.open]));
  shown.replaceChildren(...fresh.childNodes);
  for (const section of shown.querySelectorAll("details")) section.open = open.get(section.dataset.key) ?? section.open;
  const same = [...shown.querySelectorAll(focusable)].find((element) => element.outerHTML === focused?.outerHTML);
  if (same instanceof HTMLElement) same.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(location.href);
  // What is shown can no longer be vouched for: the session has ended, or the resource is gone.
  if (response.status === 401 || response.status === 404) return location.reload();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const [id, markup] of given) {
    const shown = document.getElementById(id);
    const fresh = page.getElementById(id);
    if (!shown || !fresh || fresh.innerHTML === markup) continue;
    given.set(id, fresh.innerHTML);
    replace(shown, fresh);
  }
}

while (given.size > 0) {
  await new Promise((resolve) => setTimeout(resolve, intervalMs));
  // Text that is being copied stays, and a failed call is made up for by the next.
  if (!document.hidden && getSelection()?.type !== "Range") await refresh().catch(() => {});
}

export {};
