/** How long a notice stays. It is apart from the notices, so that the tests can read it without a browser. */
export const noticeLifeMs = 12_000;
