// What the server says of itself and of all sessions, kept live.
import { computed, signal } from "@preact/signals";
import { get } from "../api/http";
import { listen } from "../api/link";
import type { Inbox, Info, Session, SessionPage } from "../api/types";
import { refresher } from "../lib/refresher";

export const info = signal<Info>();
export const inbox = signal<Inbox>({ dialogs: [], denials: [], sessions: [], titles: {}, folders: {} });
/** Until then the inbox is unknown, not empty. */
export const inboxRead = signal(false);

/** A queue that a person has paused or stopped is not in the inbox. */
export const isStuck = ({ status, pause }: Partial<Session>) =>
  status === "parked" && pause?.cause !== "user" && pause?.cause !== "stop";

export const inboxCount = computed(() => {
  const { dialogs, denials, sessions } = inbox.value;
  const stopped = sessions.reduce((n, session) => n + Number(isStuck(session)) + (session.aside?.length ?? 0), 0);
  return dialogs.length + denials.length + stopped;
});

const known = signal<ReadonlyMap<string, Session>>(new Map());
export const olderCursor = signal<string>();

/** The unarchived sessions, newest first. */
export const sessions = computed(() =>
  [...known.value.values()]
    .filter((session) => session.status !== "archived")
    .map((session) => ({ session, time: Date.parse(session.updatedAt) }))
    .sort((a, b) => b.time - a.time)
    .map(({ session }) => session),
);

export const refreshInbox = refresher(async () => {
  inbox.value = await get<Inbox>("inbox");
  inboxRead.value = true;
});

let infoTimer: ReturnType<typeof setTimeout> | undefined;

export const refreshInfo = refresher(async () => {
  info.value = await get<Info>("info");
  // The stream does not report when these pass.
  const { setup, noModel, probing, configError } = info.value;
  clearTimeout(infoTimer);
  if (setup || noModel || probing || configError) infoTimer = setTimeout(refreshInfo, 2000);
});

/** Entries that arrived while a page was being read, and are newer than it. */
const overtaking = new Set<Session[]>();

/** Changes whenever what the inbox holds of a session does. */
function inboxVersion(session: Partial<Session> = {}) {
  const { inboxStamp = 0, status, pauseReason, aside = [] } = session;
  return `${inboxStamp} ${isStuck(session) && pauseReason} ${status === "archived" ? "" : aside.map(({ run }) => run)}`;
}

function remember(session: Session) {
  const { sessionId } = session;
  const before = known.value.get(sessionId) ?? inbox.value.sessions.find((other) => other.sessionId === sessionId);
  if (inboxVersion(session) !== inboxVersion(before)) refreshInbox();
  known.value = new Map(known.value).set(sessionId, session);
  for (const entries of overtaking) entries.push(session);
}

export async function loadSessions(cursor?: string) {
  const newer: Session[] = [];
  overtaking.add(newer);
  try {
    const page = await get<SessionPage>("sessions", { limit: 60, cursor });
    // A first page replaces the span of time that it covers: what it lacks was archived.
    const oldest = page.nextCursor ? Date.parse(page.sessions.at(-1)?.updatedAt ?? "") : 0;
    const kept = [...known.value.values()].filter((session) => cursor || Date.parse(session.updatedAt) < oldest);
    known.value = new Map([...kept, ...page.sessions, ...newer].map((session) => [session.sessionId, session]));
    if (cursor || kept.length === 0) olderCursor.value = page.nextCursor;
  } finally {
    overtaking.delete(newer);
  }
}

const refreshSessions = refresher(loadSessions);

function refreshAll() {
  refreshInfo();
  refreshSessions();
  refreshInbox();
}

export function followServer() {
  refreshAll();
  addEventListener("focus", refreshInfo);
  listen({
    opened: refreshAll,
    frame({ payload, sessionId }) {
      if (payload?.session) remember(payload.session);
      else if (payload?.control === "reset" && !sessionId) refreshAll();
    },
  });
}
