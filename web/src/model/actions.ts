import { patch, post, remove, sessionPath } from "../api/http";
import { postOnce } from "../api/once";
import type { Created, SessionPatch } from "../api/types";
import { t } from "../i18n";
import { notify } from "../state/notices";
import { navigate } from "../state/route";

export const update = (id: string, change: SessionPatch) => patch(sessionPath(id), change);

export const stop = (id: string) => post(sessionPath(id, "abort"));

export async function fork(id: string, messageId?: string) {
  const { sessionId } = await postOnce<Created>(sessionPath(id, "fork"), { messageId });
  navigate({ session: sessionId });
}

export async function archive(id: string) {
  await remove(sessionPath(id));
  navigate({});
  notify({ text: t("Session archived."), undo: () => update(id, { archived: false }) });
}
