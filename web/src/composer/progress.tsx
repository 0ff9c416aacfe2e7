// What has become of the messages that left the composer.

import { t } from "../i18n";
import type { Draft } from "../model/draft";
import { IconButton } from "../ui/button";
import { useLasting } from "../ui/lasting";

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
        draft.outbox.value.map(({ key, text, attachments }) => (
          <p key={key} class="outgoing clip">
            {t("Sending: {0}", [text.slice(0, 200), ...attachments.map(({ name }) => name)].filter(Boolean).join(", "))}
          </p>
        ))}
    </div>
  );
}
