import { translator } from "./sentences";
import { inbox } from "./zh/inbox";
import { plans } from "./zh/plans";
import { queue } from "./zh/queue";
import { review } from "./zh/review";
import { foreign } from "./zh/server-requests";
import { settings } from "./zh/settings";
import { shell } from "./zh/shell";
import { transcript } from "./zh/transcript";
import { workspace } from "./zh/workspace";
import { refusals, sentences } from "./zh-server";

export const sentence = translator({ ...sentences, ...foreign });

export function refusal(status: number, message: string) {
  const known = message.replace(/^.+/, sentence); // further lines are a program's output
  return known === message && refusals[status] ? `${refusals[status]}：${message}` : known;
}

export const parts = { inbox, plans, queue, review, settings, shell, transcript, workspace };

/** Simplified Chinese, by English phrase. */
export const phrases = { ...inbox, ...plans, ...queue, ...review, ...settings, ...shell, ...transcript, ...workspace };
