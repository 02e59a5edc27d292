// Shows the page's dialogs, and the browser's request for a user name and a password.

import { byId, inputById, setText } from "./parts.js";

const TITLES = new Map([
  ["alert", "The page says"],
  ["beforeunload", "Leave this page? Changes may be lost."],
  ["login", "Sign in"],
]);

/** @param {import("./parts.js").Question | null | undefined} dialog */
export function showQuestion(dialog) {
  const hadFocus = byId("question").contains(document.activeElement);
  byId("question").hidden = !dialog;
  if (!dialog) {
    if (hadFocus) byId("keys").focus();
    return;
  }
  setText(byId("asker"), TITLES.get(dialog.type) ?? "The page asks");
  setText(byId("message"), dialog.message);
  Object.assign(byId("reply"), { hidden: dialog.type !== "prompt", value: dialog.text ?? "" });
  for (const id of ["user", "password"]) {
    Object.assign(byId(id), { hidden: dialog.type !== "login", value: "" });
  }
  byId("dismiss").hidden = dialog.type === "alert";
  focusQuestion();
  inputById("reply").select();
}

export const hasQuestion = () => !byId("question").hidden;

export function focusQuestion() {
  ["user", "reply", "accept"]
    .map(byId)
    .find((el) => !el.hidden)
    ?.focus();
}

/**
 * Closes the dialog, and returns the input that answers it.
 * @param {boolean} accept
 */
export function takeAnswer(accept) {
  const text = ["reply", "password"].map(inputById).find((field) => !field.hidden)?.value ?? null;
  byId("question").hidden = true;
  inputById("password").value = "";
  return { do: "answer", accept, text, user: inputById("user").value };
}
