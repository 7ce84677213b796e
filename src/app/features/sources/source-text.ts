import type { SourceFormat, SourceStatus, SourceTime } from '../../../protocol/sources';
import { SECOND_US } from '../../../time/units';
import { DASH, formatDuration } from '../../ui/format';

/** The relay averages rates over this long. */
const IDLE_TIMEOUT_US = 3 * SECOND_US;

const FORMAT_LABELS: Record<SourceFormat, string> = {
  mapache: 'Mapache',
  number: 'Number',
  word: 'State word',
  json: 'JSON',
  csv: 'CSV',
  pairs: 'name:value',
  influx: 'InfluxDB',
  candump: 'CAN (candump)',
  slcan: 'CAN (slcan)',
  'can-json': 'CAN (JSON)',
};
const UNIT_LABELS: Record<SourceTime['unit'], string> = {
  s: 'Seconds',
  ms: 'Milliseconds',
  us: 'Microseconds',
  ns: 'Nanoseconds',
  iso: 'ISO 8601',
  arrival: 'Time of arrival',
};
const BASIS_SUFFIXES: Record<SourceTime['basis'], string> = {
  format: '',
  flag: ' (--time-unit)',
  inferred: ' (detected)',
  assumed: ' (assumed)',
};

export const formatTotal = (count: number, noun: string): string =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

export const formatAge = (ageUs: number): string => (ageUs < SECOND_US ? 'just now' : `${formatDuration(ageUs)} ago`);

export const formatFormats = ({ formats }: SourceStatus): string =>
  formats.map((format) => FORMAT_LABELS[format]).join(', ') || DASH;

export const formatTimes = ({ times }: SourceStatus): string =>
  times.map(({ unit, basis }) => UNIT_LABELS[unit] + BASIS_SUFFIXES[basis]).join(', ') || DASH;

export function formatState({ state, ageUs }: SourceStatus): string {
  if (state !== 'open') return state === 'ended' ? 'Ended' : 'Disconnected';
  if (ageUs === undefined) return 'Nothing received yet';
  return ageUs < IDLE_TIMEOUT_US ? 'Receiving' : `Silent for ${formatDuration(ageUs)}`;
}
