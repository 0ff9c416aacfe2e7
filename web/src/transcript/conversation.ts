import type { CommandRun, Message } from "../api/types";

/** An outage fails a request again and again, and the last failure speaks for all. */
const isRetried = (message: Message, next?: Message) =>
  message.stopReason === "error" && message.errorMessage === next?.errorMessage;

/** A reply that a pause or a wait row aborted is no ending, as its run goes on. */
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

/** Puts each command before the first message that began after it. Those from the time `until` on are left out. */
export function withCommands<T extends { message: Message }>(said: T[], commands: CommandRun[], until = Infinity) {
  // A row with images is a message, whatever its text.
  const delivered = new Set(said.map(({ message }) => message.rowId));
  const left = commands.filter(({ rowId }) => !delivered.has(rowId));
  const takeBefore = (time: number) => {
    const later = left.findIndex(({ startedAt }) => Date.parse(startedAt) > time);
    return left.splice(0, later < 0 ? left.length : later).map((command) => ({ command }));
  };
  return [...said.flatMap((item) => [...takeBefore(item.message.timestamp), item]), ...takeBefore(until)];
}
