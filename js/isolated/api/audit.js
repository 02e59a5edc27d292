// The functions that audit a page with axe-core.

export { auditDocument, finishAudit, hasAxe } from "../audit/run.js";
export { auditedElement } from "../audit/elements.js";
