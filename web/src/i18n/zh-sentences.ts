// Puts what the server says in Chinese.
import { translator } from "./sentences";
import { foreign } from "./zh/server-requests";
import { refusals, sentences } from "./zh-server";

export const sentence = translator({ ...sentences, ...foreign });

export function refusal(status: number, message: string) {
  const known = message.replace(/^.+/, sentence); // further lines are a program's output
  return known === message && refusals[status] ? `${refusals[status]}：${message}` : known;
}
