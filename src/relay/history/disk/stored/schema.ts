/** The value of `PRAGMA user_version`. It covers the tables and everything else in this directory. */
export const FORMAT_VERSION = 1;

/**
 * Times are ingest times in wall time. An `epoch` identifies a period in which one relay's clock was not stepped.
 *
 * - `journal` has the newest samples in arrival order, a row for each write. Compaction turns its rows into a segment.
 * - A segment is at most a minute of one vehicle, with a row of `chunks` for each signal. Chunks with equal columns, such
 *   as the times of one CAN message's signals, share a row of `columns`.
 * - `spans` has an interval set for each kind and vehicle.
 * - `imports` has the signals, spans and description of each imported log.
 */
export const SCHEMA = `
  CREATE TABLE journal (
    id INTEGER PRIMARY KEY, segment_id INTEGER NOT NULL, vehicle TEXT NOT NULL, epoch INTEGER NOT NULL,
    checksum INTEGER NOT NULL, names TEXT NOT NULL, sample_rows BLOB NOT NULL
  );
  CREATE TABLE segments (
    id INTEGER PRIMARY KEY, vehicle TEXT NOT NULL, epoch INTEGER NOT NULL, from_us INTEGER NOT NULL, to_us INTEGER NOT NULL
  );
  CREATE INDEX segments_by_vehicle ON segments (vehicle, from_us);
  CREATE INDEX segments_by_time ON segments (from_us);
  CREATE TABLE chunks (
    segment_id INTEGER NOT NULL, name TEXT NOT NULL, sample_count INTEGER NOT NULL,
    car_column INTEGER NOT NULL, ingest_column INTEGER NOT NULL, is_ingest_relative INTEGER NOT NULL,
    created_column INTEGER NOT NULL, value_column INTEGER NOT NULL, summary BLOB,
    PRIMARY KEY (segment_id, name)
  ) WITHOUT ROWID;
  CREATE TABLE columns (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
  CREATE TABLE spans (
    kind TEXT NOT NULL, vehicle TEXT NOT NULL, to_us INTEGER NOT NULL, from_us INTEGER NOT NULL,
    PRIMARY KEY (kind, vehicle, to_us)
  ) WITHOUT ROWID;
  CREATE TABLE descriptions (id INTEGER PRIMARY KEY, vehicle TEXT NOT NULL, from_us INTEGER NOT NULL, json TEXT);
  CREATE INDEX descriptions_by_vehicle ON descriptions (vehicle, from_us);
  CREATE TABLE imports (
    id INTEGER PRIMARY KEY, vehicle TEXT NOT NULL, from_us INTEGER NOT NULL, to_us INTEGER NOT NULL, json TEXT NOT NULL
  );
  CREATE TABLE records (
    kind TEXT NOT NULL, id TEXT NOT NULL, version INTEGER NOT NULL, json TEXT NOT NULL,
    protected_vehicle TEXT, protected_from_us REAL, protected_to_us REAL,
    PRIMARY KEY (kind, id)
  );
  CREATE INDEX records_by_protected_vehicle ON records (protected_vehicle, protected_from_us, protected_to_us);
`;

/** A column's id is its segment's id times this, plus its index in the segment. */
export const COLUMN_ID_STRIDE = 2 ** 22;

/** The epoch of imported samples. */
export const IMPORT_EPOCH = 0;

/**
 * - `recorded`: the relay stored every sample. Its vehicle is the empty string.
 * - `removed`: the vehicle's samples were deleted or evicted, or its input was disconnected.
 * - `uncertain`: the vehicle's timestamps were assigned after a delay.
 * - `active`: the vehicle has samples.
 */
export type SpanKind = 'recorded' | 'removed' | 'uncertain' | 'active';
