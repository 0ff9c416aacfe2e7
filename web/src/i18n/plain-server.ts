// Some of the server's refusals speak to a program or to a terminal. These say the same to a person at the page.

/** A test finds each in the server's source. */
export const reworded = {
  "an edit of row {0} is already open: use edit-select, or save or cancel it":
    "The queue is being edited, perhaps in another tab. Save or cancel that first.",
  "an edit is open{0}": "The queue is being edited, perhaps in another tab. Save or cancel that first.",
  "no edit is open: {0}": "That edit has ended. Open the row again.",
  "the queue has no row {0}; it may have been delivered or removed": "That row has left the queue.",
  "row {0} is in flight and cannot be changed": "That row has begun to run, so it cannot be changed.",
  "row {0} cannot pass a row in flight": "A row cannot pass one that has begun to run.",
  "index {0} is past the end of the queue{1}": "The queue has just changed. Try again.",
  "revision conflict: {0}": "The queue has just changed. Try again.",
  "a row may already have been delivered: {0}": "A row may already have run. Remove it or resume first.",
  "nothing to cancel: {0}": "That wait is over already.",
  "that dialog is not open: {0}": "That question was answered, or its time ran out.",
  "attachmentIds[{0}] is unknown or has expired: upload the file again":
    "An attachment has expired. Remove it, and attach it again.",
  "that token or code is wrong, used or expired: {0}":
    "That code or token is wrong, used or expired. Ask for a new code.",
  "its task is set aside, so the folder lacks that work: {0}":
    "Its task is set aside. Restore the task first, or dismiss this.",
  "tries needs verify, the check to try again": "Repairs need a check. Name one.",
  "tries must be from 0 to {0}": "There can be from 0 to {0} repairs.",
  "{0} until it is trusted: run with --trust, or `pier set trust yes`": "{0} until you trust it.",
};

/** The same for the words of the system, and of the library that checks a request. */
export const rewordedForeign = {
  "open {0}: no such file or directory": "There is nothing at {0}.",
  "open {0}: not a directory": "{0} is not a folder.",
  "open {0}: permission denied": "pier may not read {0}.",
  "{0}: expected length >= 1": "“{0}” must not be empty.",
  "{0}: expected length <= {1}": "“{0}” may have at most {1} characters.",
  "{0}: expected number >= {1}": "“{0}” must be at least {1}.",
  "{0}: expected number <= {1}": "“{0}” must be at most {1}.",
};
