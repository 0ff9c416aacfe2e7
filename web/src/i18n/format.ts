// Times and amounts, in the reader's language.
import { computed, signal } from "@preact/signals";
import { serverNow } from "../lib/clock";
import { language, t } from ".";

/** Returns a reader of the server's time. A component that calls it is drawn again every everyMs. */
function clock(everyMs: number) {
  const ticks = signal(0);
  setInterval(() => ticks.value++, everyMs);
  return () => {
    ticks.value;
    return serverNow();
  };
}

const second = clock(1000);
const halfMinute = clock(30_000);

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return t("{0}s", seconds);
  if (seconds < 3600) return t("{0}m {1}s", Math.floor(seconds / 60), seconds % 60);
  return t("{0}h {1}m", Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60);
}

/** The time left until a moment. A component that calls this is drawn again each second. */
export const timeLeft = (moment: string) => duration(Date.parse(moment) - second());

/** The milliseconds since a reading of this device's clock. A component that calls this is drawn again each second. */
export function timeSince(reading: number): number {
  second();
  return Date.now() - reading;
}

export function ago(moment: string): string {
  const minutes = Math.floor((halfMinute() - Date.parse(moment)) / 60_000);
  if (minutes < 1) return t("now");
  if (minutes < 60) return t("{0}m", minutes);
  if (minutes < 24 * 60) return t("{0}h", Math.floor(minutes / 60));
  return t("{0}d", Math.floor(minutes / (24 * 60)));
}

const dateTimes = computed(() => new Intl.DateTimeFormat(language.value, { dateStyle: "medium", timeStyle: "short" }));

export const dateTime = (moment: string) => dateTimes.value.format(new Date(moment));

const times = computed(() => new Intl.DateTimeFormat(language.value, { timeStyle: "short" }));

/** The local time of a moment, with its date unless that is today's. */
export function clockTime(moment: string): string {
  const date = new Date(moment);
  return date.toDateString() === new Date(serverNow()).toDateString() ? times.value.format(date) : dateTime(moment);
}

export const dollars = (amount: number) => `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;

export function bytes(count: number): string {
  if (count < 1000) return `${count} B`;
  return count < 1e6 ? `${(count / 1000).toFixed(1)} kB` : `${(count / 1e6).toFixed(2)} MB`;
}
