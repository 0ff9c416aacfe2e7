import { signal } from "@preact/signals";
import { messageOf } from "../api/http";
import { noticeLifeMs } from "../lib/notice-life";

export interface Notice {
  text: string;
  error?: boolean;
  undo?: () => Promise<unknown>;
}

export const notices = signal<Notice[]>([]);

const shownAtOnce = 3;

export function dismiss(notice: Notice) {
  notices.value = notices.value.filter((other) => other !== notice);
}

/** A notice replaces one that says the same, unless that has something of its own to undo. */
export function notify(notice: Notice) {
  const others = notices.value.filter((other) => other.undo || other.text !== notice.text);
  notices.value = [...others, notice].slice(-shownAtOnce);
  setTimeout(dismiss, noticeLifeMs, notice);
}

/** Awaits something that a person asked for, and tells them if it fails. */
export async function attempt(action: Promise<unknown>): Promise<boolean> {
  try {
    await action;
    return true;
  } catch (error) {
    notify({ text: messageOf(error), error: true });
    return false;
  }
}
