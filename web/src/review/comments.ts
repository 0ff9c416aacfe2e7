import { computed, type Signal, signal } from "@preact/signals";
import { outcomeUnknown, post, randomId, sessionPath, signedIn } from "../api/http";
import type { FileChange } from "../api/types";
import { t } from "../i18n";
import { recall, store } from "../lib/stored";
import { type DiffLine, diffLines } from "../text/diff-lines";
import { type Anchor, anchorAt, locate } from "./anchor";
import { readPatch } from "./patch";

/** One of the review's diffs. */
export interface Source {
  id: string;
  /** The task or the run that it is of. The folder's has none. */
  title?: string;
}

export interface Comment extends Anchor {
  id: string;
  source: Source;
  path: string;
  text: string;
}

/** A comment on its line as that is now. */
export interface Placed extends Comment {
  /** Among its file's lines. */
  index?: number;
  /** Its line is no longer in the diff. It keeps the line as it was, and is sent all the same. */
  outdated?: boolean;
}

/** Comments that have been sent, until the server is known to have them. Sending it again delivers nothing twice. */
interface Letter {
  key: string;
  message: string;
  comments: Comment[];
}

interface Saved {
  comments: Comment[];
  /** Changes with the comments, and is the key of their letter, so that two tabs which send them send one message. */
  edition: string;
  letter?: Letter;
}

const nothing: Saved = { comments: [], edition: "" };

const parsed = new WeakMap<FileChange, DiffLine[]>();

export function linesOf(file: FileChange) {
  const lines = parsed.get(file) ?? diffLines(readPatch(file.diff).hunks);
  parsed.set(file, lines);
  return lines;
}

function place(comment: Comment, files?: FileChange[]): Placed {
  if (!files) return comment; // its diff is not open
  const file = files.find(({ path }) => path === comment.path) ?? files.find(({ from }) => from === comment.path);
  if (!file) return { ...comment, outdated: true };
  const [lines, { path }] = [linesOf(file), file];
  const index = locate(comment, lines);
  return index < 0 ? { ...comment, path, outdated: true } : { ...comment, path, ...anchorAt(lines, index), index };
}

const sides = { "+": "added line", "-": "removed line, numbered as it was" } as const;

/** The lead comes first, so that nothing in a path, a line or a comment can make the message a command. */
function messageOf(comments: Placed[]) {
  const entries = comments.map(({ path, number, line, source, outdated, text }) => {
    const facts = [
      t(sides[line.charAt(0) as keyof typeof sides] ?? "unchanged line"),
      source.title && t("in the diff of “{0}”", source.title),
      outdated && t("no longer in the diff"),
    ];
    return `${path}:${number} (${facts.filter(Boolean).join("; ")})\n> ${line}\n${text.trim()}`;
  });
  const lead = t("Please address my comments on these lines. If a line has moved, go by the quoted text.");
  return [lead, ...entries].join("\n\n");
}

/** A session's unsent comments. They are kept in the browser as they are typed, and all its tabs share them. */
export class Comments {
  /** The comment that is open. It is among the others once it has text. */
  readonly editing = signal<Comment>();

  private readonly saved: Signal<Saved>;
  private readonly diffs = signal<Record<string, FileChange[]>>({});
  private readonly key: string;

  constructor(readonly sessionId: string) {
    this.key = `comments:${sessionId}`;
    this.saved = signal(recall<Saved>(this.key) ?? nothing);
    addEventListener("storage", ({ key }) => {
      if (key?.endsWith(this.key)) this.saved.value = recall<Saved>(this.key) ?? nothing;
    });
  }

  readonly all = computed(() =>
    this.saved.value.comments
      .filter(({ text }) => text.trim())
      .map((comment) => place(comment, this.diffs.value[comment.source.id])),
  );

  /** How many have been sent without an answer. */
  readonly unconfirmed = computed(() => this.saved.value.letter?.comments.length ?? 0);

  textOf = ({ id }: Comment) => this.saved.value.comments.find((comment) => comment.id === id)?.text ?? "";

  /** Says what a diff now holds. */
  see(source: Source, files: FileChange[]) {
    this.diffs.value = { ...this.diffs.peek(), [source.id]: files };
  }

  /** An empty text deletes the comment. */
  write({ id, source, path, line, number, above, below }: Comment, text: string) {
    const { comments } = this.saved.value;
    const at = comments.findIndex((comment) => comment.id === id);
    const written = text ? [{ id, source, path, line, number, above, below, text }] : [];
    this.save({ comments: comments.toSpliced(at < 0 ? comments.length : at, 1, ...written), edition: randomId() });
  }

  /** Sends the letter that got no answer, or else all the comments. Reports whether there was anything to send. */
  async send() {
    const letter = this.saved.value.letter ?? this.seal();
    if (!letter) return false;
    const isPending = () => this.saved.value.letter?.key === letter.key;
    try {
      const prompt = { message: letter.message, streamingBehavior: "followUp" };
      await post(sessionPath(this.sessionId, "messages"), prompt, letter.key);
    } catch (error) {
      // A refusal for being signed out does not tell whether an earlier try arrived, so the letter is kept.
      const isRefused = !outcomeUnknown(error) && signedIn.value;
      if (isRefused && isPending()) {
        this.save({ comments: [...letter.comments, ...this.saved.value.comments], letter: undefined });
      }
      throw error;
    }
    if (isPending()) this.save({ letter: undefined });
    return true;
  }

  private seal(): Letter | undefined {
    const { comments, edition } = this.saved.value;
    if (this.all.value.length === 0) return;
    const letter = { key: `comments-${edition}`, message: messageOf(this.all.value), comments };
    this.save({ comments: [], letter });
    return letter;
  }

  private save(change: Partial<Saved>) {
    const saved = { ...this.saved.value, ...change };
    this.saved.value = saved;
    store(this.key, saved.comments.length > 0 || saved.letter ? saved : undefined);
  }
}

const bySession = new Map<string, Comments>();

/** Comments outlive their view, as a send may still be under way. */
export function commentsOn(sessionId: string): Comments {
  const comments = bySession.get(sessionId) ?? new Comments(sessionId);
  bySession.set(sessionId, comments);
  return comments;
}
