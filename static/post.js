// Sends a form from a script, as one of its buttons would.

/**
 * @param {HTMLFormElement} form
 * @param {string} op the button to press
 * @param {RequestInit} [options]
 */
export function post(form, op, options) {
  const body = new URLSearchParams({ op });
  for (const [name, value] of new FormData(form)) {
    // Most of a spec's controls are blank, which is the same as not being sent. An empty text area must stay one.
    if (value !== "" || !name.startsWith("spec") || name.endsWith(":lines")) body.append(name, String(value));
  }
  return fetch(form.action, { ...options, method: "POST", body });
}

const debounceMs = 120;

/**
 * Presses a button shortly after the last call. Each call aborts the one before, so that a late
 * answer never replaces a newer one.
 * @param {HTMLFormElement} form
 * @param {string} op
 * @param {(status: number, body: string) => void} answered gets the status 0 if the server cannot be reached
 */
export function debounced(form, op, answered) {
  let timer = 0;
  let latest = new AbortController();
  const send = async () => {
    timer = 0;
    const { signal } = latest;
    const [status, body] = await post(form, op, { signal })
      .then(async (response) => /** @type {const} */ ([response.status, await response.text()]))
      .catch(() => /** @type {const} */ ([0, ""]));
    if (!signal.aborted) answered(status, body);
  };
  /** Reports whether a call was waiting to be sent. */
  const cancel = () => {
    const waiting = timer !== 0;
    clearTimeout(timer);
    timer = 0;
    latest.abort();
    latest = new AbortController();
    return waiting;
  };
  const soon = () => {
    cancel();
    timer = setTimeout(send, debounceMs);
  };
  return { soon, cancel };
}

/**
 * Checks a form as it changes, which also saves its draft, and makes the draft what a reload shows.
 * @param {HTMLFormElement} form
 * @param {(status: number, body: string) => void} answered
 * @returns {() => void} asks for a check
 */
export function keepChecked(form, answered) {
  const { soon, cancel } = debounced(form, "check", answered);
  form.addEventListener("input", (event) => {
    if (!(event.target instanceof Element && event.target.closest(".toolbar"))) soon();
  });
  // A check after the submission would bring the draft back.
  form.addEventListener("submit", (event) => {
    if (event.submitter?.matches('[value="submit"], [value="discard"]')) cancel();
  });
  addEventListener("beforeunload", () => {
    if (cancel()) void post(form, "check", { keepalive: true });
  });
  // The browser now forgets that this page answered a POST, and no longer asks to send it again.
  history.replaceState(null, "", location.href);
  return soon;
}
