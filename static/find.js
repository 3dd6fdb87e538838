// Getting about in the form: the field search, the outline and the links of findings.

import { debounced } from "./post.js";

/**
 * Unfolds whatever hides a control or section, and goes there.
 * @param {string} id
 */
function reveal(id) {
  const target = document.getElementById(id);
  if (!target?.closest(".parts")) return;
  for (let around = /** @type {HTMLElement | null} */ (target); around; around = around.parentElement) {
    if (around instanceof HTMLDetailsElement) around.open = true;
    if (around.matches(".inside")) around.parentElement?.classList.add("open");
  }
  const onlySet = document.getElementById("only-set");
  if (onlySet instanceof HTMLInputElement && !target.checkVisibility()) onlySet.checked = false;
  const place = target.closest("[data-control]") ?? target;
  const inputs = place.querySelectorAll(`input:not([type="hidden"], [type="radio"], [type="checkbox"]), :checked, select, textarea, button`);
  const first = [...inputs].find((input) => input.checkVisibility() && !input.closest(".menu"));
  /** @type {HTMLElement} */ (target.matches("input, select, textarea, button") ? target : first ?? target).focus({ preventScroll: true });
  place.scrollIntoView({ block: place.matches(".field") ? "center" : "start" });
  // The address now leads to this field, for whoever it is sent to.
  history.replaceState(null, "", "#" + id);
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLInputElement} box
 * @param {HTMLElement} matches
 */
function enableSearch(form, box, matches) {
  /** Enter may come before the answer to what was typed. */
  let state = /** @type {"idle" | "waiting" | "entered"} */ ("idle");
  const search = debounced(form, "find", (status, html) => {
    matches.innerHTML = status === 200 ? html : "";
    if (state === "entered") matches.querySelector("a")?.click();
    state = "idle";
  });
  const close = () => {
    search.cancel();
    [state, box.value, matches.innerHTML] = ["idle", "", ""];
  };
  box.addEventListener("input", () => {
    state = "waiting";
    search.soon();
  });
  matches.addEventListener("click", () => setTimeout(close));
  box.parentElement?.addEventListener("keydown", (event) => {
    const stops = [box, ...matches.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      stops.at((stops.findIndex((stop) => stop === event.target) + step) % stops.length)?.focus();
    } else if (event.key === "Escape") {
      close();
      box.focus();
    } else if (event.key !== "Enter" || event.target !== box) {
      return;
    } else if (state === "idle") {
      stops[1]?.click();
    } else {
      state = "entered";
    }
    event.preventDefault();
  });
  document.addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.matches('input:not([type="radio"], [type="checkbox"]), textarea, select');
    if ((event.key === "/" && !typing) || (event.key === "k" && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      box.focus();
    }
  });
}

/**
 * Marks in the outline the sections in the upper half of the window.
 * @param {HTMLFormElement} form
 */
function followScrolling(form) {
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) form.querySelector(`.outline a[href="#${target.id}"]`)?.classList.toggle("here", isIntersecting);
  }, { rootMargin: "-120px 0px -50%" });
  for (const part of form.querySelectorAll(".part[id]")) observer.observe(part);
}

/** @param {HTMLFormElement} form */
export function enableFinding(form) {
  form.addEventListener("click", (event) => {
    const id = /** @type {Element} */ (event.target).closest('a[href^="#"]')?.getAttribute("href")?.slice(1);
    if (!id) return;
    event.preventDefault();
    reveal(id);
  });
  document.getElementById("only-set")?.addEventListener("change", () => {
    for (const details of form.querySelectorAll("details:not(.menu):has(.set)")) details.toggleAttribute("open", true);
  });
  followScrolling(form);
  const [box, matches] = [document.getElementById("find"), document.getElementById("matches")];
  if (box instanceof HTMLInputElement && matches) enableSearch(form, box, matches);
  if (!document.getElementById("summary")) reveal(location.hash.slice(1));
}
