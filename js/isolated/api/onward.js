// The functions that read where a page leads, for `--follow` and `--next`.

export { linkAddresses, pageAddress, pagerControl, pictureAddresses } from "../extract/onward.js";
