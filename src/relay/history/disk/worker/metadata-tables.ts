import type { VehicleDescription } from '../../../../protocol/catalogue';
import type { Span } from '../../../../time/span';
import type { ArchiveRecord, RecordChange } from '../../history-archive';
import type { DescriptionChange } from '../messages';
import type { Connection } from './connection';

export function listRecords(connection: Connection, kind: string): ArchiveRecord[] {
  return connection
    .getRows<{ id: string; version: number; json: string }>(
      'SELECT id, version, json FROM records WHERE kind = ? ORDER BY id',
      kind,
    )
    .map(({ id, version, json }) => ({ id, version, value: JSON.parse(json) }));
}

export function writeRecord(connection: Connection, { kind, id, record, protectedRange }: RecordChange): void {
  if (!record) {
    connection.run('DELETE FROM records WHERE kind = ? AND id = ?', kind, id);
    return;
  }
  const { vehicle = null, fromUs = null, toUs = null } = protectedRange ?? {};
  const json = JSON.stringify(record.value);
  connection.run(
    'REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)',
    kind,
    id,
    record.version,
    json,
    vehicle,
    fromUs,
    toUs,
  );
}

export function findProtectedSpans(connection: Connection, vehicle: string, { fromUs, toUs }: Span): Span[] {
  return connection.getRows(
    `SELECT protected_from_us AS fromUs, protected_to_us AS toUs FROM records
     WHERE protected_vehicle = ? AND protected_from_us < ? AND protected_to_us > ?`,
    vehicle,
    toUs,
    fromUs,
  );
}

/** Returns the JSON of the last description that was set before `beforeUs`, which is null if it was deleted. */
function findDescriptionJson(connection: Connection, vehicle: string, beforeUs: number): string | null | undefined {
  return connection.getRow<{ json: string | null }>(
    'SELECT json FROM descriptions WHERE vehicle = ? AND from_us < ? ORDER BY from_us DESC, id DESC LIMIT 1',
    vehicle,
    beforeUs,
  )?.json;
}

/** Returns the description that applied just before `beforeUs`, or the first if `beforeUs` precedes them all. */
export function findDescription(
  connection: Connection,
  vehicle: string,
  beforeUs: number,
): VehicleDescription | undefined {
  let json = findDescriptionJson(connection, vehicle, beforeUs);
  if (json === undefined) {
    const sql = 'SELECT json FROM descriptions WHERE vehicle = ? ORDER BY from_us LIMIT 1';
    json = connection.getRow<{ json: string | null }>(sql, vehicle)?.json;
  }
  return json ? JSON.parse(json) : undefined;
}

export function writeDescription(connection: Connection, { vehicle, fromUs, description }: DescriptionChange): void {
  const json = description ? JSON.stringify(description) : null;
  if (json === (findDescriptionJson(connection, vehicle, fromUs + 1) ?? null)) return;
  connection.run('INSERT INTO descriptions (vehicle, from_us, json) VALUES (?, ?, ?)', vehicle, fromUs, json);
}

/** Deletes the descriptions that were both set and replaced between `fromUs` and `toUs`. */
export function deleteReplacedDescriptions(
  connection: Connection,
  vehicle: string,
  fromUs: number,
  toUs: number,
): void {
  connection.run(
    `DELETE FROM descriptions WHERE vehicle = ?1 AND from_us >= ?2
     AND from_us < (SELECT max(from_us) FROM descriptions WHERE vehicle = ?1 AND from_us <= ?3)`,
    vehicle,
    fromUs,
    toUs,
  );
}
