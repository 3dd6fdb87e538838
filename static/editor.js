// Live checks and the manifest beside the form. Without scripts, the same buttons load a page.

import { enableFinding } from "./find.js";
import { keepChecked } from "./post.js";
import { enableRows } from "./rows.js";

/** @typedef {{control: string, scope: string, message: string, severity: string}} Finding */
/** @typedef {{findings: Finding[], pane: string, set: string[], dormant: string[], pickers: Record<string, string[]>, draft: string}} Answer */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const form = /** @type {HTMLFormElement} */ (byId("editor"));
const pane = byId("pane");

/** The controls that the user has been in. Only findings that depend on one of them are shown. */
const touched = new Set();
/** After a refused review every finding is on the page already, and in a filled-in form none comes too early. */
const showAll = form.querySelector("#summary, #restored, .field.set") !== null;
let shownPane = "";

/** @param {Finding} finding */
function isDue({ scope }) {
  return showAll || [...touched].some((name) => name === scope || name.startsWith(scope + "/"));
}

/** @param {Finding[]} findings */
function showFindings(findings) {
  for (const old of form.querySelectorAll(".findings > p")) old.remove();
  for (const input of form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
  for (const finding of findings.filter(isDue)) {
    const line = Object.assign(document.createElement("p"), { className: finding.severity, textContent: finding.message });
    document.getElementById(finding.control + ":findings")?.append(line);
    const input = document.getElementById(finding.control);
    if (finding.severity === "error" && input?.matches("input, select, textarea")) input.ariaInvalid = "true";
  }
  for (const link of form.querySelectorAll("#summary li a")) {
    link.classList.toggle("done", !findings.some(({ message }) => message === link.textContent));
  }
}

/** @param {Answer} answer */
function markControls(answer) {
  const [set, dormant] = [new Set(answer.set), new Set(answer.dormant)];
  for (const control of form.querySelectorAll("[data-control]")) {
    const name = control.getAttribute("data-control") ?? "";
    const typed = !name.startsWith("spec") && /** @type {HTMLInputElement} */ (byId(name)).value !== "";
    control.classList.toggle("set", set.has(name) || typed);
    control.classList.toggle("dormant", dormant.has(name));
  }
  for (const link of form.querySelectorAll(".outline a")) {
    const part = byId(link.getAttribute("href")?.slice(1) ?? "");
    const own = [...part.querySelectorAll(":scope > [data-control], :scope > .more > [data-control]")];
    const marks = {
      set: part.querySelector("[data-control].set") !== null,
      wrong: part.querySelector(".findings .error") !== null,
      dormant: own.length > 0 && own.every((control) => control.matches(".dormant")),
    };
    for (const [mark, on] of Object.entries(marks)) for (const element of [link, part]) element.classList.toggle(mark, on);
  }
}

/** @param {Answer["pickers"]} pickers */
function offerNames(pickers) {
  for (const [kind, names] of Object.entries(pickers)) {
    const list = document.getElementById("names:" + kind);
    if (list instanceof HTMLDataListElement && [...list.options].map((option) => option.value).join() !== names.join()) {
      list.replaceChildren(...names.map((name) => new Option("", name)));
    }
  }
}

/**
 * Replaces the manifest, and scrolls a long one only if its first changed line is out of view.
 * @param {string} html
 */
function showPane(html) {
  if (html === shownPane) return;
  const old = pane.querySelector(".code");
  const [scrolled, oldLines] = [old?.scrollTop ?? 0, old?.textContent.split("\n") ?? []];
  pane.innerHTML = shownPane = html;
  const code = pane.querySelector(".code");
  if (!code) return;
  const changed = code.textContent.split("\n").findIndex((line, i) => line !== oldLines[i]);
  const { lineHeight, paddingTop } = getComputedStyle(code);
  const top = parseFloat(paddingTop) + changed * parseFloat(lineHeight);
  const inView = top >= scrolled && top + parseFloat(lineHeight) <= scrolled + code.clientHeight;
  code.scrollTop = changed < 0 || inView ? scrolled : top - code.clientHeight / 2;
}

const checkSoon = keepChecked(form, (status, body) => {
  const expired = status === 403;
  byId("expired").hidden = !expired;
  byId("offline").hidden = expired || status === 200;
  pane.classList.toggle("stale", status !== 200);
  byId("draft").textContent = "";
  if (status !== 200) return;
  /** @type {Answer} */
  const answer = JSON.parse(body);
  showPane(answer.pane);
  showFindings(answer.findings);
  markControls(answer);
  offerNames(answer.pickers);
  byId("draft").textContent = answer.draft;
});

form.addEventListener("input", (event) => {
  const input = /** @type {HTMLInputElement} */ (event.target);
  const name = input.closest("[data-control]")?.getAttribute("data-control");
  if (!name) return;
  touched.add(name);
  form.querySelector(`[data-echo="${CSS.escape(name)}"]`)?.replaceChildren(input.value);
});

// Help unfolds for good. If it folded again, the page would move under the next click.
form.addEventListener("focusin", ({ target }) => {
  const name = /** @type {Element} */ (target).closest("[data-control]")?.getAttribute("data-control");
  document.getElementById(name + ":help")?.classList.add("whole");
});
form.addEventListener("click", ({ target }) => /** @type {Element} */ (target).closest(".parts .help")?.classList.add("whole"));

// A whole manifest replaces what the form holds, unless it is pasted as the value of a field.
document.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text/plain") ?? "";
  if (!/^\ufeff?apiVersion:/m.test(text) || !/^\ufeff?kind:/m.test(text)) return;
  const box = document.getElementById("manifest");
  if (box instanceof HTMLTextAreaElement) return box.select();
  if (document.activeElement?.matches(".parts :is(input, textarea):not(#name)")) return;
  event.preventDefault();
  form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "manifest", value: text }));
  form.requestSubmit(/** @type {HTMLButtonElement} */ (form.querySelector('button[value="form"]')));
});

form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    byId("review").click();
  }
});

byId("copy").addEventListener("click", async () => {
  const manifest = pane.querySelector(".code")?.textContent;
  if (!manifest) return;
  await navigator.clipboard.writeText(manifest);
  byId("copy").textContent = "Copied";
  setTimeout(() => (byId("copy").textContent = "Copy"), 2000);
});

enableRows(form, (list) => {
  for (const name of touched) if (name.startsWith(list + "/")) touched.delete(name);
  checkSoon();
});
enableFinding(form);
for (const element of form.querySelectorAll(".scripted")) element.removeAttribute("hidden");
// Browsers offer the clipboard only over HTTPS and on loopback.
byId("copy").hidden = !navigator.clipboard;
