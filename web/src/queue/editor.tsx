import { useRef } from "preact/hooks";
import { t } from "../i18n";
import { changesTo } from "../model/changes";
import type { QueueRow } from "../model/queue";
import type { OpenSession } from "../model/session";
import { attempt } from "../state/notices";
import { hasTouch } from "../ui/focus";
import { GrowingTextarea } from "../ui/growing-textarea";
import { press } from "../ui/keys";

export function Editor({ session, row }: { session: OpenSession; row: QueueRow }) {
  const { edit } = session;
  const field = useRef<HTMLTextAreaElement>(null);
  const draft = edit.state.value?.drafts[row.id];
  const change = changesTo(session, row);
  return (
    <>
      <GrowingTextarea
        field={field}
        data-focus
        aria-label={t("Row text")}
        placeholder={draft?.unread ? "…" : undefined}
        value={draft?.text ?? ""}
        onInput={(event) => edit.type(row.id, event.currentTarget.value)}
        onKeyDown={(event) =>
          press(event, {
            Enter: () => !hasTouch() && attempt(edit.save()),
            "Alt+ArrowUp": () => change.step(-1),
            "Alt+ArrowDown": () => change.step(1),
          })
        }
      />
      {draft?.overtaken && (
        <p class="theirs verbatim" tabIndex={0}>
          <b>{t("Saved elsewhere:")}</b> {draft.base}
        </p>
      )}
      {!edit.attached.value && !draft?.overtaken && draft?.text !== draft?.base && (
        <p class="theirs verbatim" tabIndex={0}>
          <b>{t("Until you save, this is what runs:")}</b> {row.text}
        </p>
      )}
      {Boolean(row.images?.length) && (
        <button type="button" class="link" onClick={() => edit.select(row.id, { withoutImages: true })}>
          {t("Remove the images")}
        </button>
      )}
    </>
  );
}
