// The error that a page script throws when it cannot do what Rust asked.

/**
 * An expected failure, which `call` sends to Rust as an error with a code. Rust retries the call
 * until its timeout, unless the refusal is `permanent`.
 */
export class Refusal {
  /**
   * @param {string} code One of the codes in `src/error.rs`.
   * @param {string} message
   * @param {{hint?: string, permanent?: boolean, cause?: string}} [details] `hint` is advice for
   *   the user. `cause` is a tag that the Rust caller can react to.
   */
  constructor(code, message, details = {}) {
    this.refusal = { code, message, ...details };
  }
}
