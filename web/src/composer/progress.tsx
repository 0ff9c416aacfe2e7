// What will become of the composer's text, and has become of the messages that left it.

import { t } from "../i18n";
import { rowsOf } from "../model/content";
import type { Draft } from "../model/draft";
import { cut } from "../model/parts";
import { IconButton } from "../ui/button";
import { useLasting } from "../ui/lasting";

const mostShown = 3;

export function Cuts({ draft }: { draft: Draft }) {
  const count = draft.text.value.includes(cut) ? rowsOf(draft.content).length : 0;
  return count > 1 ? <p class="outgoing">{t("This goes as {0} rows, cut at each ✂.", count)}</p> : null;
}

export function Failure({ draft }: { draft: Draft }) {
  if (!draft.notice.value) return null;
  return (
    <div class="composer-notice" role="alert" data-pi-queue-notice>
      <span>{draft.notice.value}</span>
      <IconButton
        icon="close"
        label={t("Dismiss")}
        onClick={() => {
          draft.notice.value = undefined;
        }}
      />
    </div>
  );
}

/** On a slow link, or behind an upload, a message is in neither the composer nor the queue for a while. */
export function Outbox({ draft }: { draft: Draft }) {
  const slow = useLasting(draft.isSending, 400);
  return (
    <div role="status">
      {slow &&
        draft.outbox.value.slice(0, mostShown).map(({ key, text, attachments }) => (
          <p key={key} class="outgoing clip">
            {t("Sending: {0}", [text.slice(0, 200), ...attachments.map(({ name }) => name)].filter(Boolean).join(", "))}
          </p>
        ))}
    </div>
  );
}
