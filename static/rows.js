// Changes the form's shape in place: rows of lists, text boxes of several lines, and each field's menu.

import { post } from "./post.js";

/**
 * @param {ParentNode} root
 * @param {string} name
 */
function findControl(root, name) {
  return root.querySelector(`[data-control="${CSS.escape(name)}"]`);
}

/**
 * Takes the menus out of the tab order, which they would double. Ctrl and the full stop open them instead.
 * @param {ParentNode} root
 */
function skipMenus(root) {
  for (const summary of root.querySelectorAll(".menu > summary")) {
    Object.assign(summary, { tabIndex: -1, title: "Options (Ctrl + .)" });
  }
}

/**
 * Adds or removes a row, replacing only its list.
 * @param {HTMLFormElement} form
 * @param {HTMLButtonElement} button
 * @returns {Promise<string>} the list's name
 */
async function changeRows(form, button) {
  const [verb, target] = button.value.split(":");
  const name = verb === "remove" ? target.slice(0, target.lastIndexOf("/")) : target;
  const current = findControl(form, name);
  // The list is about to be replaced, so nothing may be typed into it meanwhile.
  current?.toggleAttribute("inert", true);
  const page = await post(form, button.value).then((response) => response.text(), () => "");
  const fresh = findControl(new DOMParser().parseFromString(page, "text/html"), name);
  if (!current || !fresh) {
    current?.removeAttribute("inert");
    button.dataset.plain = "";
    form.requestSubmit(button);
    return name;
  }
  const movedOn = !current.contains(document.activeElement) && document.activeElement !== document.body;
  const focus = fresh.querySelector("[autofocus]");
  focus?.removeAttribute("autofocus");
  skipMenus(fresh);
  current.replaceWith(fresh);
  const first = focus?.matches("strong") ? focus.closest(".row")?.querySelector('.field :is(input:not([type="hidden"]), select, textarea)') : null;
  if (!movedOn) /** @type {HTMLElement | null} */ (first ?? focus ?? fresh.querySelector("strong"))?.focus();
  return name;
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

/** @param {HTMLFormElement} form */
function enableMenus(form) {
  skipMenus(form);
  /** @param {Event} event */
  const closeOthers = (event) => {
    for (const menu of form.querySelectorAll(".menu[open]")) {
      if (!menu.contains(/** @type {Node} */ (event.target))) menu.removeAttribute("open");
    }
  };
  document.addEventListener("focusin", closeOthers);
  document.addEventListener("click", closeOthers);
  form.addEventListener("keydown", (event) => {
    const target = /** @type {Element} */ (event.target);
    if (event.key === "." && (event.ctrlKey || event.metaKey)) {
      // From inside a menu, the next one is that of the group around it.
      const from = target.closest(".menu")?.closest("[data-control]")?.parentElement ?? target;
      const menu = from.closest(":has(> .menu)")?.querySelector(":scope > .menu");
      menu?.toggleAttribute("open", true);
      /** @type {HTMLElement | null | undefined} */ (menu?.querySelector("input, button"))?.focus();
    } else if (event.key === "Escape" && target.closest(".menu")) {
      document.getElementById(target.closest("[data-control]")?.getAttribute("data-control") ?? "")?.focus();
    }
  });
}

/**
 * @param {HTMLFormElement} form
 * @param {(list: string) => void} changed
 */
export function enableRows(form, changed) {
  enableMenus(form);
  form.addEventListener("submit", (event) => {
    const button = event.submitter;
    if (!(button instanceof HTMLButtonElement) || !button.value.includes(":") || "plain" in button.dataset) return;
    event.preventDefault();
    const input = button.closest(".value")?.querySelector("input");
    if (input) useLines(input);
    else void changeRows(form, button).then(changed);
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
}
