// Keeps a request's page up to date until nothing more can happen to the request.

const firstWaitMs = 400;
const longestWaitMs = 5000;

/**
 * @param {HTMLElement} shown
 * @param {HTMLElement} fresh
 */
function replace(shown, fresh) {
  const typed = shown.querySelector("textarea");
  const box = fresh.querySelector("textarea");
  const focused = document.activeElement === typed;
  if (typed && box) box.replaceWith(typed);
  shown.replaceWith(fresh);
  if (focused) typed?.focus();
}

/** @param {HTMLElement} shown */
function warnOfNewContent(shown) {
  const link = Object.assign(document.createElement("a"), { href: location.pathname, textContent: "This request's content has changed. Load the new version." });
  const notice = Object.assign(document.createElement("p"), { className: "notice warning", role: "alert" });
  notice.append(link);
  shown.before(notice);
}

/** @param {number} waitMs */
async function follow(waitMs) {
  const shown = document.getElementById("request");
  if (!shown || "final" in shown.dataset) return;
  await new Promise((resolve) => setTimeout(resolve, waitMs));
  const page = document.hidden ? "" : await fetch(location.pathname).then((response) => response.text(), () => "");
  const fresh = new DOMParser().parseFromString(page, "text/html").getElementById("request");
  // New content never slips in under a reviewer who has read the old: their approval must name what they saw.
  if (fresh && fresh.dataset.digest !== shown.dataset.digest && shown.querySelector('[value="approve"]')) return warnOfNewContent(shown);
  const changed = fresh && fresh.dataset.version !== shown.dataset.version;
  if (changed) replace(shown, fresh);
  void follow(changed ? firstWaitMs : Math.min(waitMs * 1.5, longestWaitMs));
}

void follow(firstWaitMs);

export {};
