// The functions behind `scrape --scroll`.

export { beginScrolling, continueScrolling, endScrolling } from "../scroll/job.js";
