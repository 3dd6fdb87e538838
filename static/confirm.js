// Keeps the reason that is typed on the review page in the draft.

import { keepChecked } from "./post.js";

const form = document.getElementById("confirmation");
if (form instanceof HTMLFormElement) keepChecked(form, () => {});
