import { post, sessionPath } from "../api/http";
import type { Answer, Denial, Dialog } from "../api/types";
import { refreshInbox } from "../state/server";

export type Reply = Omit<Answer, "id">;

export const reply = ({ sessionId, id }: Dialog, answer: Reply) =>
  post(sessionPath(sessionId, "ui-response"), { id, ...answer }).finally(refreshInbox);

export const settle = ({ sessionId, id }: Denial, how: "retry" | "dismiss", value?: string) =>
  post(sessionPath(sessionId, how), { traceId: id, value }).finally(refreshInbox);
