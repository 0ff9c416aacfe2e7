import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { stop } from "../model/actions";
import { type Deliver, type Draft, sentBefore, type Via } from "../model/draft";
import type { Offers } from "../model/offers";
import type { OpenSession } from "../model/session";
import { attempt } from "../state/notices";
import { Button } from "../ui/button";
import { FileButton } from "../ui/file-button";
import { backToComposer, hasTouch } from "../ui/focus";
import { GrowingTextarea } from "../ui/growing-textarea";
import { press } from "../ui/keys";
import { Attachments, useDroppedFiles } from "./attachments";
import { useCompletion } from "./completion";
import { Cuts, Failure, Outbox } from "./progress";

interface Props {
  draft: Draft;
  deliver: Deliver;
  offers: Offers;
  /** Absent when the first message will create it. */
  session?: OpenSession;
  /** Shown below the box. */
  children?: ComponentChildren;
}

export function Composer({ draft, deliver, offers, session, children }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(0);
  const text = draft.text.value;
  const busy = session?.busy.value ?? false;
  const paused = session?.queue.view.value?.paused ?? false;

  function replace(from: number, to: number, replacement: string) {
    if (!field.current) return;
    field.current.setRangeText(replacement, from, to, "end");
    onInput();
  }
  function onInput() {
    draft.type(field.current?.value ?? "");
    setCaret(field.current?.selectionStart ?? 0);
  }
  const completion = useCompletion(offers, text, caret, replace);
  useDroppedFiles(draft);
  useLayoutEffect(backToComposer, []);

  function send(via: Via) {
    draft.send(via, deliver);
    backToComposer();
  }
  function halt(id: string) {
    attempt(stop(id));
    backToComposer();
  }
  const sendNow = () => send(busy ? "steer" : "messages");
  // A follow-up even if the session looks idle: a run may just have begun, and would take a plain message as a steer.
  const followUp = () => send("follow_up");
  const retrieve = () => Boolean(session?.retrieval.possible) && session?.retrieval.run();

  const onKeyDown = (event: KeyboardEvent) =>
    press(event, {
      Enter: () => !hasTouch() && sendNow(), // a phone's keyboard has no Shift+Enter
      "Mod+Enter": sendNow,
      "Alt+Enter": followUp,
      Escape: retrieve,
      "Alt+ArrowUp": retrieve,
      ArrowUp: () => recall(draft, caret, 1),
      ArrowDown: () => recall(draft, caret, -1),
      ...completion?.keys,
    });

  function onPaste(event: ClipboardEvent) {
    // Office programs offer a picture of the text beside the text.
    const data = event.clipboardData;
    if (!data?.files.length || (data.types.includes("text/html") && data.getData("text/plain"))) return;
    event.preventDefault();
    draft.attach([...data.files]);
  }

  const attach = (files: File[]) => draft.attach(files);
  return (
    <div class="composer">
      <Failure draft={draft} />
      <Outbox draft={draft} />
      <Cuts draft={draft} />
      <div class="composer-box">
        {completion?.list}
        <Attachments draft={draft} />
        <GrowingTextarea
          field={field}
          data-pier-composer
          aria-label={t("Message")}
          aria-autocomplete="list"
          placeholder={busy ? t("Steer this run, or queue a follow-up") : t("Give pi a task")}
          value={text}
          onInput={() => {
            onInput();
            if (!busy) offers.warm();
          }}
          onClick={onInput}
          onKeyUp={(event) => setCaret(event.currentTarget.selectionStart)}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
          {...completion?.field}
        />
        <div class="composer-bar">
          <FileButton icon="attach" label={t("Attach files")} multiple onPick={attach} />
          {hasTouch() && (
            <FileButton
              icon="camera"
              label={t("Take a photo")}
              accept="image/*"
              capture="environment"
              onPick={attach}
            />
          )}
          <div class="actions">
            {session && (busy || session.status.value === "running" || session.status.value === "waiting") && (
              <Button kind="danger" icon="stop" onClick={() => halt(session.id)}>
                {t("Stop")}
              </Button>
            )}
            {(busy || paused) && (
              <Button title="Alt+Enter" disabled={draft.isEmpty} onClick={followUp}>
                {t("Follow-up")}
              </Button>
            )}
            <Button kind="primary" title="Enter" disabled={draft.isEmpty} onClick={sendNow}>
              {busy ? t("Steer") : t("Send")}
            </Button>
          </div>
        </div>
      </div>
      <div class="composer-foot">{children}</div>
    </div>
  );
}

/** Steps through what was sent before, but only from an empty composer or the edge of an unchanged entry. */
function recall(draft: Draft, caret: number, by: 1 | -1) {
  const [text, entries] = [draft.text.value, ["", ...sentBefore()]];
  const at = entries.indexOf(text);
  const next = entries[at + by];
  const linesBeyond = (by > 0 ? text.slice(0, caret) : text.slice(caret)).includes("\n");
  return at >= 0 && !linesBeyond && next !== undefined && draft.type(next);
}
