-- Both databases run this file. Whatever a user may have typed is BYTEA, because
-- PostgreSQL's TEXT refuses NUL and invalid UTF-8. Times are Unix microseconds.

-- +goose Up
-- folder is a digest of the path, which may be too long for an index.
CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    folder     BYTEA NOT NULL,
    status     TEXT NOT NULL,
    archived   BOOLEAN NOT NULL,
    updated_at BIGINT NOT NULL,
    document   BYTEA NOT NULL
);
CREATE INDEX sessions_by_time ON sessions (archived, updated_at, id);
CREATE INDEX sessions_by_folder ON sessions (folder, archived, updated_at, id);
CREATE INDEX sessions_by_status ON sessions (status);

CREATE TABLE session_files (
    name BYTEA PRIMARY KEY
);

-- A row of its own, so that an enqueue does not rewrite the session.
CREATE TABLE queues (
    session_id     TEXT PRIMARY KEY,
    written        BOOLEAN NOT NULL DEFAULT FALSE,
    revision       BIGINT NOT NULL DEFAULT 0,
    next_id_number BIGINT NOT NULL DEFAULT 0,
    next_sequence  BIGINT NOT NULL DEFAULT 0,
    steer_mode     TEXT NOT NULL DEFAULT '',
    follow_up_mode TEXT NOT NULL DEFAULT ''
);

CREATE TABLE queue_rows (
    session_id TEXT NOT NULL,
    row_id     TEXT NOT NULL,
    lane       TEXT NOT NULL,
    sequence   BIGINT NOT NULL,
    paused     BOOLEAN NOT NULL,
    rank       BIGINT NOT NULL,
    reserved   BOOLEAN NOT NULL,
    images     BYTEA NOT NULL,
    text       BYTEA NOT NULL,
    PRIMARY KEY (session_id, row_id)
);

CREATE TABLE receipts (
    session_id TEXT NOT NULL,
    request_id BYTEA NOT NULL,
    at         BIGINT NOT NULL,
    outcome    BYTEA NOT NULL,
    PRIMARY KEY (session_id, request_id)
);

-- In history, trace and runs, position counts a session's entries from 1.
CREATE TABLE history (
    session_id TEXT NOT NULL,
    position   BIGINT NOT NULL,
    row_id     TEXT NOT NULL,
    lane       TEXT NOT NULL,
    sequence   BIGINT NOT NULL,
    paused     BOOLEAN NOT NULL,
    fate       TEXT NOT NULL,
    at         BIGINT NOT NULL,
    images     BYTEA NOT NULL,
    text       BYTEA NOT NULL,
    PRIMARY KEY (session_id, row_id),
    UNIQUE (session_id, position)
);

CREATE TABLE images (
    hash TEXT PRIMARY KEY,
    data BYTEA NOT NULL
);

CREATE TABLE image_uses (
    hash       TEXT NOT NULL REFERENCES images,
    session_id TEXT NOT NULL,
    row_id     TEXT NOT NULL,
    PRIMARY KEY (hash, session_id, row_id)
);

-- denials is a running total, so the newest entry counts for pruned ones too.
CREATE TABLE trace (
    session_id TEXT NOT NULL,
    position   BIGINT NOT NULL,
    trace_id   TEXT NOT NULL,
    denials    BIGINT NOT NULL,
    inbox      BOOLEAN NOT NULL,
    at         BIGINT NOT NULL,
    entry      BYTEA NOT NULL,
    call       BYTEA NOT NULL,
    detail     BYTEA NOT NULL,
    PRIMARY KEY (session_id, trace_id),
    UNIQUE (session_id, position)
);
CREATE INDEX trace_inbox ON trace (at) WHERE inbox;

CREATE TABLE runs (
    session_id TEXT NOT NULL,
    position   BIGINT NOT NULL,
    row_id     TEXT NOT NULL,
    summary    BYTEA NOT NULL,
    document   BYTEA NOT NULL,
    PRIMARY KEY (session_id, row_id),
    UNIQUE (session_id, position)
);

CREATE TABLE dialogs (
    session_id TEXT PRIMARY KEY,
    document   BYTEA NOT NULL
);

-- Bytes start to stop of one of pi's files. Pieces may overlap, and leave no gap.
CREATE TABLE transcripts (
    file  BYTEA NOT NULL,
    stop  BIGINT NOT NULL,
    start BIGINT NOT NULL,
    data  BYTEA NOT NULL,
    PRIMARY KEY (file, stop)
);

CREATE TABLE attachments (
    id        TEXT PRIMARY KEY,
    at        BIGINT NOT NULL,
    name      BYTEA NOT NULL,
    mime_type TEXT NOT NULL,
    data      BYTEA NOT NULL
);

CREATE TABLE replies (
    key         BYTEA PRIMARY KEY,
    at          BIGINT NOT NULL,
    fingerprint BYTEA NOT NULL,
    status      BIGINT NOT NULL,
    body        BYTEA NOT NULL
);

CREATE TABLE buckets (
    bucket TEXT NOT NULL,
    key    BYTEA NOT NULL,
    value  BYTEA NOT NULL,
    PRIMARY KEY (bucket, key)
);
