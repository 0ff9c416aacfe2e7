import { outcomeUnknown, post, randomId } from "./http";

/** The keys of the posts that are under way, or got no answer. */
const unanswered = new Map<string, string>();

/** A post that takes effect once, however often it is asked for before an answer has come. */
export async function postOnce<T>(path: string, body: unknown): Promise<T> {
  const request = JSON.stringify([path, body]);
  const key = unanswered.get(request) ?? randomId();
  unanswered.set(request, key);
  try {
    const reply = await post<T>(path, body, key);
    unanswered.delete(request);
    return reply;
  } catch (error) {
    if (!outcomeUnknown(error)) unanswered.delete(request);
    throw error;
  }
}
