// Live checks and the manifest beside the form. Without this script, the same buttons load a page.

/** @typedef {{control: string, message: string, severity: string}} Finding */

const debounceMs = 120;
const form = /** @type {HTMLFormElement} */ (document.getElementById("editor"));
const pane = /** @type {HTMLElement} */ (document.getElementById("pane"));

/** The controls that the user has been in. Only these, and the groups around them, show findings. */
const touched = new Set();
/** After a refused review, every finding is on the page already. */
const showAll = document.getElementById("summary") !== null;
let timer = 0;
let checking = new AbortController();

/**
 * @param {string} op the button to press
 * @param {AbortSignal} [signal]
 */
function post(op, signal) {
  const body = new URLSearchParams({ op });
  for (const [name, value] of new FormData(form)) {
    // An empty text area is sent all the same, so that it stays one.
    if (value !== "" || name.endsWith(":lines")) body.append(name, String(value));
  }
  return fetch(form.action, { method: "POST", body, signal });
}

/** @param {string} control */
function isTouched(control) {
  return showAll || [...touched].some((name) => name === control || name.startsWith(control + "/"));
}

/** @param {Finding[]} findings */
function showFindings(findings) {
  for (const old of form.querySelectorAll(".findings > p")) old.remove();
  for (const input of form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
  for (const finding of findings.filter(({ control }) => isTouched(control))) {
    const line = Object.assign(document.createElement("p"), { className: finding.severity, textContent: finding.message });
    document.getElementById(finding.control + ":findings")?.append(line);
    const input = document.getElementById(finding.control);
    if (finding.severity === "error" && input?.matches("input, select, textarea")) input.ariaInvalid = "true";
  }
}

async function check() {
  const { signal } = checking;
  try {
    const response = await post("check", signal);
    if (!response.ok) throw new Error(response.statusText);
    /** @type {{findings: Finding[], pane: string}} */
    const answer = await response.json();
    const scrolled = pane.querySelector(".code")?.scrollTop ?? 0;
    pane.innerHTML = answer.pane;
    pane.querySelector(".code")?.scrollTo(0, scrolled);
    pane.classList.remove("stale");
    showFindings(answer.findings);
  } catch {
    if (!signal.aborted) pane.classList.add("stale");
  }
}

/** Aborting the check under way keeps a late answer from replacing a newer one. */
function checkSoon() {
  checking.abort();
  checking = new AbortController();
  clearTimeout(timer);
  timer = setTimeout(check, debounceMs);
}

/**
 * @param {ParentNode} root
 * @param {string} name
 */
function findControl(root, name) {
  return root.querySelector(`[data-control="${CSS.escape(name)}"]`);
}

/**
 * Adds or removes a row, replacing only its list.
 * @param {HTMLButtonElement} button
 */
async function changeRows(button) {
  const [verb, target] = button.value.split(":");
  const name = verb === "remove" ? target.slice(0, target.lastIndexOf("/")) : target;
  const current = findControl(form, name);
  // The list is about to be replaced, so nothing may be typed into it meanwhile.
  current?.toggleAttribute("inert", true);
  const page = await post(button.value).then((response) => response.text(), () => "");
  const fresh = findControl(new DOMParser().parseFromString(page, "text/html"), name);
  if (!current || !fresh) {
    current?.removeAttribute("inert");
    button.dataset.plain = "";
    form.requestSubmit(button);
    return;
  }
  current.replaceWith(fresh);
  const focus = /** @type {HTMLElement | null} */ (fresh.querySelector("[autofocus]"));
  const first = focus?.matches("strong") ? focus.closest(".row")?.querySelector(".field :is(input, select, textarea)") : null;
  /** @type {HTMLElement | null} */ (first ?? focus)?.focus();
  focus?.removeAttribute("autofocus");
  for (const old of touched) if (verb === "remove" && old.startsWith(name + "/")) touched.delete(old);
  checkSoon();
}

/**
 * Turns a one-line text box into a text area.
 * @param {HTMLInputElement} input
 */
function useLines(input) {
  const area = document.createElement("textarea");
  for (const { name, value } of input.attributes) area.setAttribute(name, value);
  Object.assign(area, { name: input.name.replace(/:text$/, ":lines"), value: input.value, className: "mono" });
  const { selectionStart, selectionEnd } = input;
  input.parentElement?.querySelector('button[value^="lines:"]')?.remove();
  input.replaceWith(area);
  area.focus();
  area.setSelectionRange(selectionStart, selectionEnd);
  return area;
}

/** @param {Event} event */
function touch(event) {
  const control = /** @type {Element} */ (event.target).closest("[data-control]");
  if (control instanceof HTMLElement) touched.add(control.dataset.control);
  checkSoon();
}

form.addEventListener("input", touch);

form.addEventListener("submit", (event) => {
  const button = event.submitter;
  if (!(button instanceof HTMLButtonElement) || !button.value.includes(":") || "plain" in button.dataset) return;
  event.preventDefault();
  const input = button.closest(".value")?.querySelector("input");
  if (input) useLines(input);
  else void changeRows(button);
});

// A one-line box would drop the line breaks of pasted text without a word.
form.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text/plain") ?? "";
  const input = event.target;
  if (!(input instanceof HTMLInputElement) || !input.name.endsWith(":text") || !text.trimEnd().includes("\n")) return;
  event.preventDefault();
  const area = useLines(input);
  area.setRangeText(text, area.selectionStart, area.selectionEnd, "end");
  area.dispatchEvent(new Event("input", { bubbles: true }));
});

document.addEventListener("focusin", closeMenus);
document.addEventListener("click", closeMenus);

/** @param {Event} event */
function closeMenus(event) {
  for (const menu of form.querySelectorAll(".menu[open]")) {
    if (!menu.contains(/** @type {Node} */ (event.target))) menu.removeAttribute("open");
  }
}

export {};
