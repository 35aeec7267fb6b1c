-- Every `sealed` value is encrypted under the site key, which the database never has.

CREATE SCHEMA IF NOT EXISTS depthgate;

CREATE TABLE depthgate.site (
    one boolean PRIMARY KEY DEFAULT true CHECK (one),
    id bytea NOT NULL,
    key_check bytea NOT NULL,
    -- How many of the files in this folder have been applied.
    format integer NOT NULL,
    -- The newest version of any record.
    head bigint NOT NULL DEFAULT 0
);

-- A random mark for each head that there has been, by which a daemon notices a restore.
CREATE TABLE depthgate.history (
    version bigint PRIMARY KEY,
    mark bigint NOT NULL
);
INSERT INTO depthgate.history VALUES (0, 0);

-- A person, a gallery, or what is left of either. A change gives it the next version.
CREATE TABLE depthgate.records (
    id bytea PRIMARY KEY,
    version bigint NOT NULL UNIQUE,
    sealed bytea NOT NULL
);

CREATE TABLE depthgate.samples (
    person bytea,
    sample bytea,
    sealed bytea NOT NULL,
    PRIMARY KEY (person, sample)
);
-- Ciphertext does not compress.
ALTER TABLE depthgate.samples ALTER sealed SET STORAGE EXTERNAL;

CREATE TABLE depthgate.daemons (
    id bytea PRIMARY KEY,
    sealed bytea NOT NULL,
    applied bigint NOT NULL,
    seen timestamptz NOT NULL
);

CREATE TABLE depthgate.events (
    daemon bytea,
    seq bigint,
    arrived timestamptz NOT NULL DEFAULT now(),
    sealed bytea NOT NULL,
    PRIMARY KEY (daemon, seq)
);
