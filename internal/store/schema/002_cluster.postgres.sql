-- +goose Up

-- process is the application_name of the node's connections.
CREATE TABLE nodes (
    id         TEXT PRIMARY KEY,
    url        TEXT NOT NULL,
    process    TEXT NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL
);

-- A session without a row is free. One without a node is an orphan.
CREATE TABLE leases (
    session_id TEXT PRIMARY KEY,
    node_id    TEXT REFERENCES nodes ON DELETE SET NULL,
    fence      BIGINT NOT NULL,
    inherited  BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE SEQUENCE fences;

-- Lets a failed condition abort a transaction that was sent in one piece.
-- +goose StatementBegin
CREATE FUNCTION refuse() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'pier refused a write' USING ERRCODE = 'PR001';
END
$$;
-- +goose StatementEnd
