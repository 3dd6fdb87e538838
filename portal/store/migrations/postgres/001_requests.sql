-- +goose Up
CREATE TABLE requests (
    sequence        BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id              TEXT NOT NULL UNIQUE,
    version         BIGINT NOT NULL,
    state           TEXT NOT NULL,
    active          BOOLEAN NOT NULL,
    rolling_out     BOOLEAN NOT NULL,
    requester       TEXT NOT NULL,
    targets         TEXT NOT NULL,
    path            TEXT NOT NULL,
    idempotency_key TEXT,
    body            TEXT NOT NULL,
    UNIQUE (requester, idempotency_key)
);
CREATE INDEX requests_active ON requests (active, sequence);
CREATE INDEX requests_rolling_out ON requests (rolling_out, sequence);
CREATE INDEX requests_state ON requests (state, sequence);

CREATE TABLE events (
    sequence   BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    request_id TEXT NOT NULL REFERENCES requests (id),
    at         BIGINT NOT NULL,
    type       TEXT NOT NULL,
    actor      TEXT NOT NULL,
    actor_id   TEXT NOT NULL,
    subject    TEXT NOT NULL,
    text       TEXT NOT NULL,
    digest     TEXT NOT NULL,
    commit_id  TEXT NOT NULL
);
CREATE INDEX events_request ON events (request_id, sequence);

CREATE TABLE announcements (
    event    BIGINT PRIMARY KEY REFERENCES events (sequence),
    attempts BIGINT NOT NULL,
    due      BIGINT NOT NULL
);

CREATE TABLE sessions (
    token_hash TEXT PRIMARY KEY,
    expires    BIGINT NOT NULL,
    body       TEXT NOT NULL
);
CREATE INDEX sessions_expires ON sessions (expires);

CREATE TABLE people (
    id    TEXT PRIMARY KEY,
    email TEXT NOT NULL,
    seen  BIGINT NOT NULL
);
CREATE INDEX people_email ON people (email);

CREATE TABLE drafts (
    owner   TEXT NOT NULL,
    form    TEXT NOT NULL,
    saved   BIGINT NOT NULL,
    title   TEXT NOT NULL,
    address TEXT NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (owner, form)
);
CREATE INDEX drafts_saved ON drafts (saved);

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value BYTEA NOT NULL
);

-- +goose StatementBegin
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE EXCEPTION 'the audit log is append-only'; END;
$$;
-- +goose StatementEnd
CREATE TRIGGER events_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events
FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
