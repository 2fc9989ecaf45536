-- Times are ISO 8601 in UTC. A photo is a scan of one slice, number 0.

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);  -- values are JSON

CREATE TABLE cases (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    path BLOB NOT NULL,       -- the image, as the file system spells it
    relative BLOB NOT NULL,   -- the same, seen from the study
    series TEXT,
    size INTEGER NOT NULL,    -- size and time spare hashing an image that nobody touched
    modified INTEGER NOT NULL,
    fingerprint TEXT,         -- of the pixels; NULL, like the shape, until they have been read
    shape TEXT,
    group_name TEXT,
    part TEXT CHECK (part IN ('train', 'val', 'test')),
    mark TEXT CHECK (mark IN ('flagged', 'skipped')),
    note TEXT NOT NULL DEFAULT '',
    revision INTEGER,         -- the current one
    hand TEXT NOT NULL DEFAULT '[]',  -- the slices that hold a person's work
    model TEXT,
    uncertainty REAL
);

CREATE TABLE revisions (
    case_id INTEGER NOT NULL REFERENCES cases,
    number INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('draft', 'edited', 'imported', 'restored')),
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    model TEXT,
    shape TEXT NOT NULL,
    changed TEXT NOT NULL,
    planes TEXT NOT NULL,     -- [slice, file, digest, labels] for each slice that has a file
    PRIMARY KEY (case_id, number)
);

CREATE TABLE approvals (
    case_id INTEGER NOT NULL,
    slice INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    PRIMARY KEY (case_id, slice),
    FOREIGN KEY (case_id, revision) REFERENCES revisions
) WITHOUT ROWID;

CREATE TABLE models (name TEXT PRIMARY KEY, file TEXT NOT NULL UNIQUE, time TEXT NOT NULL);

CREATE TABLE adoptions (
    id INTEGER PRIMARY KEY,
    model TEXT NOT NULL REFERENCES models,
    author TEXT NOT NULL,
    time TEXT NOT NULL
);

-- The images and groups in the lineage of any of the study's models.
CREATE TABLE seen (fingerprint TEXT PRIMARY KEY) WITHOUT ROWID;
