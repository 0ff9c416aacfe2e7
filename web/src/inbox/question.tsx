import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../i18n";
import { withoutColours } from "../lib/plain";
import { draftFor } from "../model/draft";
import { navigate, route } from "../state/route";
import { Markdown } from "../text/markdown";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { backToComposer, hasTouch } from "../ui/focus";
import { GrowingTextarea } from "../ui/growing-textarea";
import { press } from "../ui/keys";
import { Steady } from "../ui/steady";
import { Card } from "./card";
import { answer, inHand, keep, type Question, typed } from "./questions";

/** Anything longer than a plain line reads better as prose. */
const fitsHeading = (text: string) => /^[^\n*`]{0,120}$/.test(text);

function wording({ kind, text, dialog, denial, send }: Question): { title: string; prose?: string } {
  const asked = kind === "feedback" ? t("What should change in the plan?") : withoutColours(text);
  if (!send) return { title: t("This question has closed"), prose: asked };
  if (denial) return { title: t("This question still waits for an answer"), prose: asked };
  if (kind === "ask" && !fitsHeading(asked)) return { title: t("The agent has a question"), prose: asked };
  return { title: asked, prose: withoutColours(dialog?.message ?? "") };
}

export function QuestionCard({ question }: { question: Question }) {
  const { key, sessionId, kind, options = [], dialog, denial, send } = question;
  const text = typed.value[key]?.answer ?? dialog?.prefill ?? "";
  const [busy, run] = useAction();
  function give(value?: string) {
    backToComposer();
    return run(() => answer(question, value));
  }
  function moveToComposer() {
    draftFor(sessionId).append(text);
    if (route.value.session !== sessionId) navigate({ session: sessionId });
    give();
  }
  const mayBeEmpty = send && kind !== "ask";
  const ready = !busy && Boolean(mayBeEmpty || text.trim());
  const submit = () => ready && (send ? give(text) : moveToComposer());

  const { title, prose } = wording(question);
  return (
    <Card sessionId={sessionId} icon={dialog ? "inbox" : "clock"} title={title} dialog={dialog} at={denial?.at}>
      {prose && (kind === "ask" ? <Markdown text={prose} /> : <p class="verbatim">{prose}</p>)}
      {options.length > 0 && (
        <Steady class="options" disabled={busy}>
          {options.map((value, i) => (
            <Button key={i} onClick={() => give(value)}>
              {withoutColours(value)}
            </Button>
          ))}
        </Steady>
      )}
      <Field question={question} text={text} readOnly={busy} onEnter={submit} />
      <Steady subject={title} disabled={busy}>
        <Button onClick={() => give()}>{t("Dismiss")}</Button>
        <Button kind="primary" disabled={!ready} onClick={submit}>
          {send ? t("Answer") : t("Move to the composer")}
        </Button>
      </Steady>
    </Card>
  );
}

interface FieldProps {
  question: Question;
  text: string;
  readOnly: boolean;
  onEnter(): unknown;
}

function Field({ question, text, readOnly, onEnter }: FieldProps) {
  const { key, kind, options, dialog } = question;
  const field = useRef<HTMLTextAreaElement>(null);
  const letGo = () => {
    if (inHand.peek()?.key === key) inHand.value = undefined;
  };
  useLayoutEffect(() => {
    if (inHand.peek()?.key === key) field.current?.focus();
    return letGo;
  }, []);
  const oneLine = kind === "extension" && dialog?.method === "input";
  const enterSends = oneLine || (dialog?.method !== "editor" && !hasTouch());
  const send = () => void onEnter();
  return (
    <GrowingTextarea
      field={field}
      aria-label={t("Your answer")}
      placeholder={options ? t("Or answer in your own words") : dialog?.placeholder}
      value={text}
      readOnly={readOnly}
      onInput={({ currentTarget: { value } }) => keep(question, oneLine ? value.replaceAll("\n", " ") : value)}
      onKeyDown={(event) => press(event, { "Mod+Enter": send, ...(enterSends && { Enter: send }) })}
      onFocus={() => {
        inHand.value = question;
      }}
      onBlur={letGo}
    />
  );
}
