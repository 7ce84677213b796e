/** Splits a serialized snapshot into the parts that different definitions produce, without decoding their tables. */
import * as v from 'valibot';
import { parseJson } from '../../protocol/record-buffer';

const OutlineSchema = v.object({
  version: v.number(),
  totals: v.array(v.tuple([v.string(), v.unknown()])),
  alarms: v.array(v.looseObject({ ruleId: v.string(), signal: v.string() })),
  laps: v.looseObject({ crossings: v.array(v.unknown()) }),
});

export interface SnapshotPart {
  key: string;
  /** A `header` stands for the snapshot itself, which may have no other part. */
  kind: 'header' | 'total' | 'alarmLog' | 'laps';
  formatVersion: number;
  value: unknown;
}

/** Returns no parts if `text` is not a snapshot. */
export function splitSnapshot(text: string): SnapshotPart[] {
  const json = parseJson(text);
  if (!v.is(OutlineSchema, json)) return [];
  const createPart = (kind: SnapshotPart['kind'], value: unknown, ...ids: string[]): SnapshotPart => ({
    key: JSON.stringify([kind, ...ids]),
    kind,
    formatVersion: json.version,
    value,
  });
  return [
    createPart('header', json.version),
    ...json.totals.map((total) => createPart('total', total, total[0])),
    ...json.alarms.map((log) => createPart('alarmLog', log, log.ruleId, log.signal)),
    // A tab that times no laps has no crossings, and must not replace the laps of another.
    ...(json.laps.crossings.length > 0 ? [createPart('laps', json.laps)] : []),
  ];
}

/** Returns the snapshot `text`, which `splitSnapshot` accepts, with those of `parts` that have its version. */
export function joinSnapshot(text: string, parts: readonly SnapshotPart[]): string {
  const { version, laps } = JSON.parse(text) as v.InferOutput<typeof OutlineSchema>;
  const getValues = (kind: SnapshotPart['kind']) =>
    parts.filter((part) => part.kind === kind && part.formatVersion === version).map(({ value }) => value);
  return JSON.stringify({
    version,
    totals: getValues('total'),
    alarms: getValues('alarmLog'),
    laps: getValues('laps')[0] ?? laps,
  });
}
