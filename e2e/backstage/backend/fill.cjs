// Fills in only the required controls of templates, in react-jsonschema-form as Backstage's stepper sets it up.
// Standard input maps each template's name to its pages, and standard output to a Result.
const { JSDOM } = require("jsdom");

globalThis.window = new JSDOM().window;
globalThis.document = window.document;
globalThis.IS_REACT_ACT_ENVIRONMENT = true;

const { act, createElement } = require("react");
const { createRoot } = require("react-dom/client");
const { renderToStaticMarkup } = require("react-dom/server");
const { Simulate } = require("react-dom/test-utils");
const Form = require("@rjsf/core").default;
const { customizeValidator } = require("@rjsf/validator-ajv8");

/** @typedef {Record<string, any>} Schema */
/** @typedef {{values: object, errors: string[]}} Result */

/**
 * Moves the ui: keys out of a schema, looking only where Backstage does.
 * @param {Schema} schema
 * @param {Schema} ui
 */
function presentation(schema, ui = {}) {
  for (const key of Object.keys(schema).filter((key) => key.startsWith("ui:"))) {
    ui[key] = schema[key];
    delete schema[key];
  }
  for (const [name, property] of Object.entries(schema.properties ?? {})) ui[name] = presentation(property);
  if (schema.items) ui.items = presentation(schema.items);
  return schema.then ? presentation(schema.then, ui) : ui;
}

/**
 * Makes values that show every field: each fold is open, and each list and map has a row.
 * @param {Schema} schema
 */
function everythingIn(schema) {
  if (schema.items) return [everythingIn(schema.items) ?? null];
  if (schema.additionalProperties) return { key: everythingIn(schema.additionalProperties) ?? "" };
  if (!schema.properties) return schema.type === "boolean" ? true : undefined;
  const fields = Object.entries({ ...schema.properties, ...schema.then?.properties });
  return Object.fromEntries(fields.map(([name, field]) => [name, everythingIn(field)]));
}

/** @param {HTMLInputElement & HTMLSelectElement} control */
function valueFor(control) {
  if (control.tagName === "SELECT") return [...control.options].find((option) => option.value !== "")?.value;
  if (control.tagName === "TEXTAREA") return "{}";
  return control.type === "number" ? control.min || "1" : "typed";
}

/**
 * @param {Schema} schema
 * @param {Result} result
 * @param {boolean} unfold also opens the first few "Show more settings", and checks that every field can be drawn
 */
function fillPage(schema, result, unfold) {
  const page = document.body.appendChild(document.createElement("div"));
  const root = createRoot(page);
  let submitted = false;
  const options = {
    schema, uiSchema: presentation(schema), validator: customizeValidator(),
    experimental_defaultFormStateBehavior: { allOf: "populateDefaults" },
  };
  if (unfold) {
    const whole = renderToStaticMarkup(createElement(Form, { ...options, formData: everythingIn(schema) }));
    result.errors.push(...(whole.match(/(unsupported-field|config-error).{0,200}/g) ?? []));
  }
  act(() => root.render(createElement(Form, {
    ...options, formData: result.values,
    onSubmit: ({ formData }) => { submitted = true; result.values = formData; },
    onError: (errors) => result.errors.push(...errors.map((error) => error.stack)),
  })));
  const change = (control, target) => act(() => Simulate.change(control, { target }));
  for (const control of page.querySelectorAll("[required]")) change(control, { value: valueFor(control) });
  if (unfold) {
    const closed = () => [...page.querySelectorAll('input[id$="(more)"]')].find((box) => !box.checked);
    for (let box, left = 5; left-- && (box = closed()); ) change(box, { checked: true });
  }
  act(() => Simulate.submit(page.querySelector("form")));
  if (!submitted) result.errors.push("the page was not submitted");
  act(() => root.unmount());
  page.remove();
}

const templates = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const results = {};
for (const [name, { pages, unfold }] of Object.entries(templates)) {
  results[name] = { values: {}, errors: [] };
  for (const page of pages) fillPage(page, results[name], unfold);
}
console.log(JSON.stringify(results));
