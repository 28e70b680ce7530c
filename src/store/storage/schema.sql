-- Format 2. Every table maps a key and a number to a value, and none uses text, so any database can hold them.
-- A value ends with a CRC-32 of its whole row, because SQLite does not notice a changed byte in a blob.
-- Values are JSON, compressed as in encoding.rs, unless a comment says otherwise.

-- The log: one row for each record, numbered from 1 with no gap. Rows are never changed or removed. The key is empty.
CREATE TABLE records (key BLOB NOT NULL, number INTEGER PRIMARY KEY, value BLOB NOT NULL) STRICT;

-- The index of the log. A row lists the records of one batch that have the key, and its number is the first of them.
-- Keys are described in ../index/keys.rs, and values in ../index/postings.rs.
CREATE TABLE postings (
    key BLOB NOT NULL, number INTEGER NOT NULL, value BLOB NOT NULL, PRIMARY KEY (key, number)
) STRICT, WITHOUT ROWID;

-- The state after one record, cut into parts. The property `snapshot` says which parts count. The key is empty.
CREATE TABLE snapshot_parts (key BLOB NOT NULL, number INTEGER PRIMARY KEY, value BLOB NOT NULL) STRICT;

-- The key is the SHA-256 of a token. Rows stay when revoked, so a store that has had tokens never opens to everyone.
CREATE TABLE credentials (key BLOB NOT NULL UNIQUE, number INTEGER PRIMARY KEY, value BLOB NOT NULL) STRICT;

-- What other processes ask the writer to do, and its answers. The key says which kind a row is. The number is random.
CREATE TABLE requests (key BLOB NOT NULL, number INTEGER PRIMARY KEY, value BLOB NOT NULL) STRICT;

-- Single values, each with its name as the key and 0 as the number.
CREATE TABLE properties (
    key BLOB NOT NULL, number INTEGER NOT NULL, value BLOB NOT NULL, PRIMARY KEY (key, number)
) STRICT, WITHOUT ROWID;
