// What both pages need to talk to tenon.

/** The server answered, and said no. */
export class Refused extends Error {
  /**
   * @param {number} status
   * @param {string} reason
   */
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

/** @param {Response} response One whose status is no success. */
export async function refusalOf(response) {
  const answer = await response.json().catch(() => ({}));
  const result = answer.result ?? answer;
  const reason = result.content?.[0]?.text ?? answer.error?.message ?? `The server answered ${response.status}.`;
  return new Refused(response.status, String(reason));
}

/**
 * Throws for one that a browser would not send.
 * @param {string} pasted
 */
export function readToken(pasted) {
  const token = pasted.trim().replace(/^bearer\s+/i, '');
  if (/[^ -~]/.test(token)) throw new Error('The token has a character that is not printable ASCII. Copy it again.');
  return token;
}
