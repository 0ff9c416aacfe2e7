// The questions that take a typed answer. Each keeps one key, and so one field with its text, through all its stages:
// expected, open, expired into the inbox, and closed.
import { computed, signal } from "@preact/signals";
import type { Denial, Dialog } from "../api/types";
import { t } from "../i18n";
import { recall, store } from "../lib/stored";
import { inbox } from "../state/server";
import { reply, settle } from "./replies";

export interface Question {
  key: string;
  sessionId: string;
  kind: Dialog["kind"];
  text: string;
  options?: string[];
  dialog?: Dialog;
  denial?: Denial;
  /** Answers it or, without a value, dismisses it. A question that has closed lacks this. */
  send?(value?: string): Promise<unknown>;
}

type Typed = Pick<Question, "sessionId" | "kind" | "text"> & { answer: string };

const storageKey = "answers";
const saved = () => recall<Record<string, Typed>>(storageKey) ?? {};

/** The answers that are not sent yet, by their question's key. All tabs share them. */
export const typed = signal(saved());

addEventListener("storage", ({ key }) => {
  if (key?.endsWith(`:${storageKey}`)) typed.value = saved();
});

/** Keeps what is typed for a question. Undefined forgets it. */
export function keep({ key, sessionId, kind, text }: Question, answer?: string) {
  const { [key]: _, ...others } = typed.value;
  typed.value = answer === undefined ? others : { ...others, [key]: { sessionId, kind, text, answer } };
  store(storageKey, typed.value);
}

/** The question whose field has the focus. Its card stays even if it closes, or the next keys would be shortcuts. */
export const inHand = signal<Question>();

/** The keys of the questions whose answers are on their way. The inbox may drop one before the reply has come. */
const sending = signal<string[]>([]);

export async function answer(question: Question, value?: string) {
  sending.value = [...sending.value, question.key];
  try {
    await question.send?.(value);
    keep(question, undefined);
    if (inHand.value?.key === question.key) inHand.value = undefined;
  } finally {
    sending.value = sending.value.filter((key) => key !== question.key);
  }
}

export const takesText = ({ kind, method }: Dialog) => kind === "ask" || method === "input" || method === "editor";

const feedbackKey = (sessionId: string) => `feedback ${sessionId}`;

const firstFeedback = (session: string) =>
  inbox.value.dialogs.find(({ kind, sessionId }) => kind === "feedback" && sessionId === session);

function fromDialog(dialog: Dialog): Question {
  const { id, sessionId, kind, title, options } = dialog;
  const key = dialog === firstFeedback(sessionId) ? feedbackKey(sessionId) : id;
  const send = (value?: string) => reply(dialog, value === undefined ? { cancelled: true } : { value });
  return { key, sessionId, kind, text: title, options, dialog, send };
}

function fromDenial(denial: Denial): Question {
  const { id, sessionId, detail, preview, options } = denial;
  const send = (value?: string) => settle(denial, value === undefined ? "dismiss" : "retry", value);
  return { key: id, sessionId, kind: "ask", text: detail || preview, options, denial, send };
}

/** The server asks for feedback once it has heard "Keep planning". Until then these stand in, by the plan's id. */
export const expected = signal<Record<string, Question>>({});

const feedbackComesWithinMs = 10_000;

function feedbackDialog(sessionId: string): Promise<Dialog | undefined> {
  let stop: () => void;
  return new Promise<Dialog | undefined>((resolve) => {
    setTimeout(resolve, feedbackComesWithinMs);
    stop = computed(() => firstFeedback(sessionId)).subscribe((dialog) => dialog && resolve(dialog));
  }).finally(() => stop());
}

/** Sends a plan back. The field for feedback is there at once, so that the very next key reaches it. */
export async function keepPlanning(plan: Dialog, value: string) {
  const { sessionId } = plan;
  const asked = reply(plan, { value }).then(() => feedbackDialog(sessionId));
  async function send(feedback?: string) {
    const dialog = await asked;
    if (!dialog) throw new Error(t("This question has closed"));
    await fromDialog(dialog).send?.(feedback);
  }
  const question: Question = { key: feedbackKey(sessionId), sessionId, kind: "feedback", text: "", send };
  inHand.value = question;
  expected.value = { ...expected.value, [plan.id]: question };
  try {
    await asked;
  } finally {
    const { [plan.id]: _, ...others } = expected.value;
    expected.value = others;
  }
}

const closed = (key: string, { sessionId, kind, text }: Omit<Question, "key">): Question => ({
  key,
  sessionId,
  kind,
  text,
});

/** Each question once, at the earliest stage that it is in. */
export const questions = computed(() => {
  const { dialogs, denials } = inbox.value;
  const leftOver = [
    ...Object.entries(typed.value).flatMap(([key, left]) => (left.answer.trim() ? closed(key, left) : [])),
    ...(inHand.value ? [closed(inHand.value.key, inHand.value)] : []),
  ];
  const all = [
    ...dialogs.filter(takesText).map(fromDialog),
    ...Object.values(expected.value),
    ...denials.filter(({ question }) => question === "ask").map(fromDenial),
    ...leftOver.filter(({ key }) => !sending.value.includes(key)),
  ];
  return all.filter(({ key }, at) => all.findIndex((other) => other.key === key) === at);
});
