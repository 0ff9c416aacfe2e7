// What a run's record is, and what it is called.
import type { Run } from "../api/types";
import { fromServer } from "../i18n";
import { withFileNames } from "../lib/attached";

/** Whether it records an undo or a rewind, and not a row. */
export const isReversal = (run: Run) => run.rowId.startsWith("undo-");

/** Whether a rewind has taken it out. The rewind is newer than the run, so it is among the runs that are loaded. */
export const isRewound = (run: Run, runs: Run[]) =>
  !!run.undoneBy && runs.some(({ rowId, conversations }) => rowId === run.undoneBy && conversations);

export const textOf = (run: Run) => withFileNames(isReversal(run) ? fromServer(run.text) : run.text);

/** Names a task or a run within a line. */
export const titleOf = (text: string) => /[^#\s].{0,79}/u.exec(text)?.[0].trim();
