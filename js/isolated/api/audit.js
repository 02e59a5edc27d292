// The functions that audit a page with axe-core.

export { finishAudit, hasAxe, auditDocument } from "../audit/run.js";
export { auditedElement } from "../audit/elements.js";
