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
  let waiting = false;
  let latest = new AbortController();
  const send = async () => {
    const { signal } = latest;
    const [status, body] = await post(form, op, { signal })
      .then(async (response) => /** @type {const} */ ([response.status, await response.text()]))
      .catch(() => /** @type {const} */ ([0, ""]));
    if (signal.aborted) return;
    waiting = false;
    answered(status, body);
  };
  /** Reports whether a call was still unanswered. */
  const cancel = () => {
    const unanswered = waiting;
    waiting = false;
    clearTimeout(timer);
    latest.abort();
    latest = new AbortController();
    return unanswered;
  };
  const soon = () => {
    cancel();
    waiting = true;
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
  let saved = true;
  const { soon, cancel } = debounced(form, "check", (status, body) => {
    saved = status === 200;
    answered(status, body);
  });
  form.addEventListener("input", (event) => {
    if (!(event.target instanceof Element && event.target.closest(".toolbar"))) soon();
  });
  // Every button saves the draft itself, and a check after the submission would bring it back.
  addEventListener("submit", (event) => {
    if (event.target !== form || event.defaultPrevented || event.submitter?.matches('[value="download"]')) return;
    saved = true;
    cancel();
  });
  addEventListener("beforeunload", (event) => {
    if (!saved) event.preventDefault();
    else if (cancel()) void post(form, "check", { keepalive: true });
  });
  // The browser now forgets that this page answered a POST, and no longer asks to send it again.
  history.replaceState(null, "", location.href);
  return soon;
}
