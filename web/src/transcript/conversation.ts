import type { Message } from "../api/types";

/** An outage fails a request again and again, and the last failure speaks for all. */
const isRetried = (message: Message, next?: Message) =>
  message.stopReason === "error" && message.errorMessage === next?.errorMessage;

/** A pause or a wait row cuts a run, which then goes on. */
const isContinued = (message: Message, next: Message | undefined, busy: boolean) =>
  message.stopReason === "aborted" && (next ? next.role === "assistant" : busy);

/** Leaves out the empty replies that say nothing, and pairs each result with its call, where both are loaded. */
export function conversation(messages: Message[], busy: boolean) {
  const results = new Map(messages.filter((m) => m.role === "toolResult").map((m) => [m.toolCallId, m]));
  const calls = new Set(messages.flatMap((message) => message.content.map((part) => part.id)));
  const isNoise = (message: Message, next?: Message) =>
    message.content.length === 0 && (isRetried(message, next) || isContinued(message, next, busy));
  // Equal notes within a minute share a key, and the stream's repeat of one is dropped as a duplicate.
  const firstAt = new Map(messages.map(({ key }, i) => [key, i] as const).reverse());
  return messages
    .filter((message, i) => firstAt.get(message.key) === i && !isNoise(message, messages[i + 1]))
    .filter((message) => message.role !== "toolResult" || !calls.has(message.toolCallId))
    .map((message) => ({
      message,
      results: message.content.map((part) => (part.id ? results.get(part.id) : undefined)),
    }));
}
