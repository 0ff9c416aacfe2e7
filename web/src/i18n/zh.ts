import { inbox } from "./zh/inbox";
import { plans } from "./zh/plans";
import { queue } from "./zh/queue";
import { review } from "./zh/review";
import { settings } from "./zh/settings";
import { shell } from "./zh/shell";
import { transcript } from "./zh/transcript";
import { workspace } from "./zh/workspace";

export const parts = { inbox, plans, queue, review, settings, shell, transcript, workspace };

/** Simplified Chinese, by English phrase. */
export const phrases = { ...inbox, ...plans, ...queue, ...review, ...settings, ...shell, ...transcript, ...workspace };
