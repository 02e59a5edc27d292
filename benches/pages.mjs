// The pages that the jobs open.

/** The form's text fields, and what a job enters in them. */
export const FIELDS = [
  { id: "first", label: "First name", value: "Ada" },
  { id: "last", label: "Last name", value: "Lovelace" },
  { id: "email", label: "Email", value: "ada@example.com" },
  { id: "phone", label: "Phone", value: "555 0100" },
  { id: "company", label: "Company", value: "Analytical Engines" },
  { id: "street", label: "Street", value: "12 Square Road" },
  { id: "city", label: "City", value: "London" },
  { id: "postcode", label: "Postcode", value: "SW1Y 4JH" },
];
export const CHECKBOX = "Accept the terms";
export const SUBMIT = "Send order";
export const BUTTONS = Array.from({ length: 50 }, (_, index) => `b${index + 1}`);
export const MANY_ROWS = Array.from({ length: 20_000 }, (_, index) => index + 1);
export const ROWS = MANY_ROWS.slice(0, 2000);

const form = `<form method="post" action="/submit">
  ${FIELDS.map(({ id, label }) => `<p><label for="${id}">${label}</label> <input id="${id}" name="${id}"></p>`).join("")}
  <p><input type="checkbox" id="terms" name="terms"> <label for="terms">${CHECKBOX}</label></p>
  <button id="send">${SUBMIT}</button>
</form>`;

// Only the last click sends a request, so that the job times clicks and not the network. It is
// synchronous so that no tool needs a wait step to keep its browser open for it.
const buttons = `${BUTTONS.map((id) => `<button id="${id}">Button ${id}</button>`).join(" ")}
<script>
  const clicked = [];
  addEventListener("click", (event) => {
    if (!event.isTrusted || clicked.push(event.target.id) < ${BUTTONS.length}) return;
    const request = new XMLHttpRequest();
    request.open("POST", "/clicked", false);
    request.send(clicked.join());
  });
</script>`;

/**
 * @param {number[]} rows
 * @returns {string}
 */
const table = (rows) => `<table>
  <tr><th>Number</th><th>Item</th><th>Action</th></tr>
  ${rows.map((n) => `<tr><td>${n}</td><td><a href="/items/${n}">Item ${n}</a></td><td><button>Edit ${n}</button></td></tr>`).join("")}
</table>`;

/** HTML by path. */
export const PAGES = new Map([
  ["/form", page("Order", form)],
  ["/submit", page("Received", `<p id="done">Thank you.</p>`)],
  ["/buttons", page("Buttons", buttons)],
  ["/clicked", ""],
  ["/table", page("Stock", table(ROWS))],
  ["/long-table", page("Stock", table(MANY_ROWS))],
]);

/**
 * @param {string} title
 * @param {string} body
 * @returns {string}
 */
function page(title, body) {
  return `<!doctype html><html lang="en"><title>${title}</title><link rel="icon" href="data:,"><h1>${title}</h1>${body}</html>`;
}
